//! Stable reads across rows, from runs alone. They hold a few blocks at a time, whatever the state.

use super::{Filters, Merge, StateRuns, Version};
use crate::Result;
use crate::budget::{Budget, Charge, Purpose};
use crate::counters::Tally;
use crate::encoding::push_framed;
use crate::row::{KeyGroups, Moment, Place, Shape, StateId, chunk, key_group_of};
use crate::run::Target;
use crate::timer::{self, Position};
use std::sync::Arc;

/// States as they were at one moment. Later writes do not change it, and it outlives its store.
#[derive(Clone)]
pub struct View {
    pub(crate) version: Arc<Version>,
    pub(crate) budget: Arc<Budget>,
    /// Cells that expired by this time are hidden.
    pub(crate) now: Moment,
    /// The one row that it shows, if it shows only one.
    pub(crate) row: Option<(Place, Arc<[u8]>)>,
}

/// What a cursor yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// One entry per row that has a cell, with no cell or value.
    Rows,
    /// One entry per cell, and per element of a list's chunk.
    Cells,
}

/// A cell with its row.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// The row's key group.
    pub key_group: u16,
    /// The row's key, or a whole timer.
    pub row: &'a [u8],
    /// The cell's key.
    pub cell: &'a [u8],
    /// The cell's value.
    pub value: &'a [u8],
    /// Whether this is the row's first entry.
    pub starts_row: bool,
}

impl View {
    /// Reads one state by key group, row and cell. A state that the view lacks is empty.
    pub fn cursor(&self, state: StateId, key_groups: KeyGroups, detail: Detail) -> Cursor {
        let state = self.version.states.get(usize::from(state.0));
        let runs = state.map(|state| state.runs.clone()).unwrap_or_default();
        let shape = state.map_or(Shape::Value, |state| state.shape);
        let shows_row = |span: &KeyGroups| {
            self.row.as_ref().is_none_or(|row| span.contains(key_group_of(row.0)))
        };
        // A savepoint opens a cursor per state at once.
        let window_bytes =
            (self.budget.buffer_bytes() / self.version.states.len().max(4)).max(4 << 10);
        Cursor {
            spans: runs.spans(key_groups).rev().filter(shows_row).collect(),
            _charge: self.budget.charge(Purpose::Transfer, window_bytes * runs.depth()),
            runs,
            only_row: self.row.clone(),
            now: self.now.clone(),
            window_bytes,
            shape,
            reads_cells: shape == Shape::Timers || detail == Detail::Cells,
            merge: Merge::default(),
            is_in_row: false,
            starts_row: true,
            next_in_chunk: None,
        }
    }
}

/// Reads a [`View`] of one state in order.
pub struct Cursor {
    runs: Arc<StateRuns>,
    /// What is left to read, last first.
    spans: Vec<KeyGroups>,
    only_row: Option<(Place, Arc<[u8]>)>,
    now: Moment,
    window_bytes: usize,
    shape: Shape,
    reads_cells: bool,
    merge: Merge,
    is_in_row: bool,
    starts_row: bool,
    /// Where the current cell has another element.
    next_in_chunk: Option<usize>,
    _charge: Charge,
}

impl Cursor {
    fn next_row(&mut self) -> Result<bool> {
        while !self.merge.next_row()? {
            let Some(span) = self.spans.pop() else {
                self.merge = Merge::default();
                return Ok(false);
            };
            if let Some((place, row)) = &self.only_row {
                let target = Target { place: *place, row, cell: &[] };
                self.merge = self.runs.open_row(&target, Filters(true), &mut Tally::default())?;
                break;
            }
            self.merge = Merge::open(
                self.runs.showing(span.first),
                span,
                Position::FIRST,
                self.window_bytes,
            )?;
        }
        Ok(true)
    }

    /// Moves to the next cell that is visible, and returns whether there is one.
    #[inline]
    fn next_cell(&mut self) -> Result<bool> {
        loop {
            if !self.is_in_row || !self.merge.next_cell()? {
                (self.is_in_row, self.starts_row) = (self.next_row()?, true);
                if !self.is_in_row {
                    return Ok(false);
                }
                continue;
            }
            let (cell, _) = self.merge.stored_cell();
            if !cell.is_tombstone() && !self.now.has_passed(cell.expiry) {
                break;
            }
        }
        self.is_in_row = self.reads_cells;
        if self.reads_cells {
            self.merge.resolve()?;
        }
        Ok(true)
    }

    /// The next entry, or `None` at the end.
    #[expect(clippy::should_implement_trait, reason = "an entry borrows from the cursor")]
    pub fn next(&mut self) -> Result<Option<Entry<'_>>> {
        if self.next_in_chunk.is_none() && !self.next_cell()? {
            return Ok(None);
        }
        let (place, row) = self.merge.row();
        let starts_row = std::mem::take(&mut self.starts_row);
        let bare = Entry { key_group: key_group_of(place), row, cell: &[], value: &[], starts_row };
        let cell = self.merge.cell();
        Ok(Some(match self.shape {
            Shape::Timers => Entry { row: timer::element_of(cell.key), starts_row: true, ..bare },
            _ if !self.reads_cells => bare,
            Shape::List if chunk::is_chunk(cell.key) => {
                let malformed = |_| self.merge.stored_cell().1.malformed();
                let (value, next) = chunk::element_at(cell.value, self.next_in_chunk.unwrap_or(0))
                    .map_err(malformed)?;
                self.next_in_chunk = next;
                Entry { cell: cell.key, value, ..bare }
            }
            _ => Entry { cell: cell.key, value: cell.value, ..bare },
        }))
    }

    /// Appends entries until `out` has grown by `bytes`, and returns how many; zero at the end.
    ///
    /// Each is the key group (two bytes, little-endian), whether it starts a row (one byte), then
    /// row, cell and value, each after its length (four bytes). The row is empty unless it starts.
    pub fn fill(&mut self, bytes: usize, out: &mut Vec<u8>) -> Result<usize> {
        let (end, mut count) = (out.len().saturating_add(bytes.max(1)), 0);
        while out.len() < end
            && let Some(entry) = self.next()?
        {
            out.extend_from_slice(&entry.key_group.to_le_bytes());
            out.push(entry.starts_row.into());
            push_framed(out, if entry.starts_row { entry.row } else { &[] });
            push_framed(out, entry.cell);
            push_framed(out, entry.value);
            count += 1;
        }
        Ok(count)
    }
}
