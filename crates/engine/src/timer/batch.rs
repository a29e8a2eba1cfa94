//! Copies of timers, on their way to or from the runs.

use super::Position;
use crate::Result;
use crate::row::{Cell, KeyGroups, NEVER, first_place, key_group_of};
use crate::run::RunWriter;

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub position: Position,
    start: usize,
    len: u32,
    is_removed: bool,
}

#[derive(Clone, Default)]
pub(crate) struct TimerBatch {
    pub(super) items: Vec<Item>,
    elements: Vec<u8>,
    /// In every older run, the timers before this have fired.
    pub fired_before: Position,
}

impl TimerBatch {
    #[inline]
    pub(super) fn push(&mut self, position: Position, element: &[u8], is_removed: bool) {
        let (start, len) = (self.elements.len(), element.len() as u32);
        self.items.push(Item { position, start, len, is_removed });
        self.elements.extend_from_slice(element);
    }

    pub(super) fn element(&self, item: &Item) -> &[u8] {
        &self.elements[item.start..][..item.len as usize]
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.fired_before == Position::FIRST
    }

    pub fn bytes(&self) -> usize {
        self.elements.len() + self.items.len() * size_of::<Item>()
    }

    pub fn write(&self, key_groups: KeyGroups, writer: &mut RunWriter) -> Result<()> {
        let key_group = |item: &Item| key_group_of(item.position.place);
        let mut items: Vec<Item> = self
            .items
            .iter()
            .filter(|item| key_groups.contains(key_group(item)))
            .copied()
            .collect();
        items.sort_unstable_by(|a, b| {
            let by_position = (key_group(a), a.position).cmp(&(key_group(b), b.position));
            by_position.then_with(|| self.element(a).cmp(self.element(b)))
        });
        let mut key = Vec::new();
        for row in items.chunk_by(|a, b| key_group(a) == key_group(b)) {
            writer.start_row(first_place(key_group(&row[0])), &[], false)?;
            for item in row {
                key.clear();
                key.extend_from_slice(&item.position.to_bytes());
                key.extend_from_slice(self.element(item));
                let cell = if item.is_removed {
                    Cell::tombstone(&key)
                } else {
                    Cell::value(&key, &[], NEVER)
                };
                writer.add(&cell)?;
            }
        }
        Ok(())
    }
}
