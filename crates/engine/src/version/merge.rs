//! Merges runs into the newest version of each cell, row by row. Tombstones come out too.

use super::Slice;
use crate::Result;
use crate::row::{Cell, KeyGroups, Kind, Place, key_group_of};
use crate::run::{Run, RunCursor, Target};
use crate::timer::Position;
use smallvec::SmallVec;
use std::cmp::Ordering;

/// Indexes of cursors, ascending and so newest first.
type Chosen = SmallVec<[usize; 8]>;

#[derive(Default)]
pub(crate) struct Merge {
    /// Newest first. There are few, so a scan for the least beats a heap.
    cursors: Vec<RunCursor>,
    /// For timers, one per cursor.
    fired_before: Vec<Position>,
    at_row: Chosen,
    /// How many of `at_row` are not hidden by a whole row.
    visible: usize,
    at_cell: Chosen,
    is_one_row: bool,
    blob: Vec<u8>,
    blob_reads: u64,
}

/// Collects the indexes whose keys are least.
#[inline]
fn least<K: Ord>(chosen: &mut Chosen, keys: impl Iterator<Item = (usize, K)>) {
    chosen.clear();
    let mut least = None;
    for (index, key) in keys {
        match least.as_ref().map_or(Ordering::Less, |least| key.cmp(least)) {
            Ordering::Greater => continue,
            Ordering::Equal => {}
            Ordering::Less => {
                chosen.clear();
                least = Some(key);
            }
        }
        chosen.push(index);
    }
}

impl Merge {
    /// Merges slices, given newest first, within `key_groups`. Timers before `floor` are left out.
    pub fn open<'a>(
        slices: impl Iterator<Item = &'a Slice>,
        key_groups: KeyGroups,
        floor: Position,
        window_bytes: usize,
    ) -> Result<Self> {
        let mut merge = Self::default();
        for slice in slices.filter_map(|slice| slice.clip(key_groups)) {
            let places = slice.key_groups.places();
            let mut cursor = RunCursor::new(slice.run, *places.end(), window_bytes);
            cursor.seek(&Target::at(*places.start()), &[])?;
            merge.cursors.push(cursor);
            merge.fired_before.push(slice.fired_before.max(floor));
        }
        Ok(merge)
    }

    /// Merges cursors that stand in one row, none of them hidden.
    pub(super) fn of_row(cursors: Vec<RunCursor>) -> Self {
        let at_row: Chosen = (0..cursors.len()).collect();
        Self { visible: at_row.len(), at_row, cursors, is_one_row: true, ..Self::default() }
    }

    #[inline]
    pub fn next_row(&mut self) -> Result<bool> {
        if self.is_one_row {
            return Ok(false);
        }
        for &index in &self.at_row {
            self.cursors[index].next_row()?;
        }
        self.at_cell.clear();
        let standing = self.cursors.iter().enumerate().filter(|(_, cursor)| cursor.has_row);
        least(&mut self.at_row, standing.map(|(index, cursor)| (index, cursor.row())));
        let whole = self.at_row.iter().position(|index| self.cursors[*index].row_is_whole());
        self.visible = whole.map_or(self.at_row.len(), |position| position + 1);
        for &index in &self.at_row {
            let (cursor, fired_before) = (&mut self.cursors[index], self.fired_before[index]);
            if fired_before != Position::FIRST {
                cursor.advance_to(&fired_before.first_key_in(key_group_of(cursor.row().0)))?;
            }
        }
        Ok(!self.at_row.is_empty())
    }

    /// The current row. There must be one.
    #[inline]
    pub fn row(&self) -> (Place, &[u8]) {
        self.cursors[self.at_row[0]].row()
    }

    /// Whether the current row hides all that is older than the merged runs.
    #[inline]
    pub fn row_is_whole(&self) -> bool {
        self.cursors[self.at_row[self.visible - 1]].row_is_whole()
    }

    #[inline]
    pub fn next_cell(&mut self) -> Result<bool> {
        for &index in &self.at_cell {
            self.cursors[index].next_cell()?;
        }
        let visible =
            self.at_row[..self.visible].iter().map(|&index| (index, &self.cursors[index]));
        let standing = visible.filter(|(_, cursor)| cursor.has_cell);
        least(&mut self.at_cell, standing.map(|(index, cursor)| (index, cursor.cell_key())));
        Ok(!self.at_cell.is_empty())
    }

    /// The current cell as it is stored, and its run.
    #[inline]
    pub fn stored_cell(&self) -> (Cell<'_>, &Run) {
        let cursor = &self.cursors[self.at_cell[0]];
        (cursor.cell(), &cursor.run)
    }

    /// Reads the current cell's value if it is kept apart, so that `cell` can give it.
    #[inline]
    pub fn resolve(&mut self) -> Result<()> {
        let cursor = &self.cursors[self.at_cell[0]];
        if cursor.cell().kind == Kind::Blob {
            let (pointer, file) = cursor.run.follow(cursor.cell().value)?;
            file.heat.add(u64::from(self.is_one_row));
            self.blob_reads += 1;
            pointer.read(file, &mut self.blob)?;
        }
        Ok(())
    }

    /// The current cell, once it is resolved.
    #[inline]
    pub fn cell(&self) -> Cell<'_> {
        let (cell, _) = self.stored_cell();
        if cell.kind == Kind::Blob {
            Cell { value: &self.blob, kind: Kind::Value, ..cell }
        } else {
            cell
        }
    }

    pub fn file_reads(&self) -> u64 {
        self.blob_reads + self.cursors.iter().map(|cursor| cursor.file_reads).sum::<u64>()
    }
}
