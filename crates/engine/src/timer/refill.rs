//! Brings the next timers back from the runs. It is planned and applied under the store's lock, and
//! reads without it.

use super::{Position, TimerBatch, TimerQueue, element_of};
use crate::Result;
use crate::row::{KeyGroups, key_group_of};
use crate::version::{Merge, StateRuns};

const WINDOW_BYTES: usize = 8 << 10;

pub(crate) struct Refill {
    from: Position,
    /// All timers before this were read.
    until: Position,
    timers: TimerBatch,
    revision: u64,
}

impl Refill {
    pub fn plan(queue: &TimerQueue) -> Self {
        let from = queue.horizon.max(queue.floor());
        Self { from, until: Position::END, timers: TimerBatch::default(), revision: queue.revision }
    }

    /// Reads about the first `count` timers, or fewer if they pass `bytes`. Each key group is in
    /// order, so the bound tightens as they are read and later ones stop early.
    pub fn read(
        &mut self,
        runs: &StateRuns,
        key_groups: KeyGroups,
        count: usize,
        bytes: usize,
    ) -> Result<()> {
        for span in runs.spans(key_groups) {
            let mut merge = Merge::open(runs.showing(span.first), span, self.from, WINDOW_BYTES)?;
            while merge.next_row()? {
                while merge.next_cell()? {
                    let (cell, run) = merge.stored_cell();
                    let position = Position::of_cell(cell.key);
                    // Such a timer would come back after it has fired.
                    if position < self.from
                        || key_group_of(position.place) != key_group_of(merge.row().0)
                    {
                        return Err(run.file.corrupt("a timer is out of order"));
                    }
                    if position >= self.until {
                        break;
                    }
                    if !cell.is_tombstone() {
                        self.timers.push(position, element_of(cell.key), false);
                    }
                    if self.timers.items.len() >= 2 * count || self.timers.bytes() >= 2 * bytes {
                        self.halve();
                    }
                }
            }
        }
        Ok(())
    }

    fn halve(&mut self) {
        let mut all = std::mem::take(&mut self.timers);
        let middle = all.items.len() / 2;
        let median = all.items.select_nth_unstable_by_key(middle, |item| item.position).1.position;
        // Timers at the median stay, so that there is progress even if they all share it.
        self.until = Position { place: median.place.saturating_add(1), ..median };
        for item in all.items.iter().filter(|item| item.position <= median) {
            self.timers.push(item.position, all.element(item), false);
        }
    }

    /// Does nothing if the queue has moved on meanwhile; its head is then still unknown.
    pub fn apply(self, queue: &mut TimerQueue) {
        if queue.revision == self.revision {
            for item in &self.timers.items {
                queue.load(item.position, self.timers.element(item));
            }
            queue.horizon = self.until;
            queue.revision += 1;
        }
    }
}
