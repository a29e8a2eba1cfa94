//! Point reads and changes in rows of many cells. No change needs to know what the runs hold.

use super::directory::Fence;
use super::index::Target;
use super::leaf::{CHANGED, LeafMut, Marked, NEWBORN};
use super::log::{Address, Area};
use super::rebuild::{Piece, Room};
use super::record::{CLEARED, COMPLETE, DIRTY, FRESH};
use super::{Known, Table, find};
use crate::row::{Cell, RowKey, separator};

/// Where a cell key falls in a row. With neither field, the table does not hold the row.
#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    pub directory: Option<usize>,
    pub leaf: Option<Address>,
}

impl Table {
    #[inline]
    pub(super) fn locate(&mut self, row: RowKey, key: &[u8], reading: bool) -> Spot {
        let Some(slot) = find(&mut self.index, &self.log, &self.directories, row) else {
            return Spot::default();
        };
        let (directory, slot) = match slot.target() {
            Target::Record(_) => (None, Some(slot)),
            Target::Directory(id) => (Some(id), self.directories[id].range_of(key).1.as_mut()),
        };
        let leaf = slot.map(|slot| {
            slot.set_referenced(reading);
            slot.address()
        });
        Spot { directory, leaf }
    }

    #[inline]
    pub fn cell(&mut self, row: RowKey, key: &[u8]) -> Known<'_> {
        let address = self.locate(row, key, true).leaf?;
        let record = self.log.record(address);
        let leaf = record.leaf();
        match leaf.search(key) {
            Ok(index) => Some(leaf.entry(index).cell),
            Err(_) => record.has(COMPLETE).then(|| Cell::tombstone(&[])),
        }
    }

    /// Writes a cell or a tombstone. `runs_lack_row` must be true only if that is proven.
    #[inline]
    pub fn put_cell(&mut self, row: RowKey, cell: Cell, runs_lack_row: impl FnOnce() -> bool) {
        self.set_cell(row, Marked { cell, marks: CHANGED }, runs_lack_row);
    }

    /// Keeps what the runs say of a cell that the table does not know.
    pub fn cache_cell(&mut self, row: RowKey, cell: Cell) {
        self.set_cell(row, Marked { cell, marks: 0 }, || false);
    }

    #[inline]
    fn set_cell(&mut self, row: RowKey, mut entry: Marked, runs_lack_row: impl FnOnce() -> bool) {
        self.revision += 1;
        let (key, removes) = (entry.cell.key, entry.cell.is_tombstone());
        let spot = self.locate(row, key, false);
        if let Some(id) = spot.directory
            && !removes
            && key < self.directories[id].empty_before.as_slice()
        {
            self.directories[id].empty_before = Fence::from_slice(key);
        }
        let Some(address) = spot.leaf else {
            let is_new = spot.directory.is_none() && runs_lack_row();
            if !(is_new && removes) {
                self.start_leaf(row, spot, entry, is_new);
            }
            return;
        };

        let (record, is_mutable) = (self.log.record(address), self.log.is_mutable(address));
        let (leaf, is_complete) = (record.leaf(), record.has(COMPLETE));
        let position = leaf.search(key);
        let old = position.ok().map(|index| leaf.entry(index));
        if removes && old.map_or(is_complete, |old| old.cell.is_tombstone()) {
            return;
        }
        let is_newborn = old.map_or(is_complete, |old| is_mutable && old.marks & NEWBORN != 0);
        entry.marks |= if is_newborn { NEWBORN } else { 0 };
        let count = leaf.len();
        let has_slot = position.is_ok() || count < self.geometry.leaf_cells;

        if let Some((flags, body)) = self.log.edit(address) {
            if let (true, true, Ok(index)) = (removes, is_newborn, position) {
                LeafMut(body).remove(index);
                if count == 1 && *flags & FRESH != 0 && spot.directory.is_none() {
                    self.index.remove(row, Target::Record(address));
                    self.log.release(address);
                }
                return;
            }
            if has_slot && LeafMut(body).try_put(position, &entry) {
                *flags |= if entry.marks & CHANGED != 0 { DIRTY } else { 0 };
                return;
            }
        }
        if position != Err(count) || !self.try_follow(row, spot, address, entry) {
            self.rebuild_with(row, spot, address, position, entry);
        }
    }

    /// Starts a leaf in a gap, or the first leaf of a row.
    fn start_leaf(&mut self, row: RowKey, spot: Spot, mut entry: Marked, is_new: bool) {
        let gap = spot.directory.map(|id| self.directories[id].range_of(entry.cell.key).0.clone());
        entry.marks |= if is_new { NEWBORN } else { 0 };
        let piece = Piece {
            fence: gap.as_deref().unwrap_or_default(),
            flags: if is_new { COMPLETE | FRESH } else { 0 },
            entries: &[entry],
        };
        self.install(row, spot, &[piece], Area::Mutable, Room::Exact);
    }

    /// Puts a cell that sorts after all of a full leaf into a new one, and copies nothing.
    fn try_follow(&mut self, row: RowKey, spot: Spot, full: Address, entry: Marked) -> bool {
        let leaf = self.log.record(full).leaf();
        let bytes = || leaf.entries(0).map(|held| held.size()).sum::<usize>() + entry.size();
        let is_full = leaf.len() >= self.geometry.leaf_cells
            || leaf.used_bytes() + entry.size() > self.geometry.leaf_bytes
                && bytes() > self.geometry.leaf_bytes;
        if !is_full || leaf.len() == 0 {
            return false;
        }
        let fence = separator(leaf.entry(leaf.len() - 1).cell.key, entry.cell.key);
        let room =
            Room::Bytes(self.geometry.leaf_bytes.min(entry.size() * self.geometry.leaf_cells));
        let piece = Piece { fence, flags: self.inherited_flags(full), entries: &[entry] };
        let directory = Some(self.directory_for(row, spot));
        self.install(row, Spot { directory, leaf: None }, &[piece], Area::Mutable, room);
        true
    }

    /// Empties a row. With `refill`, cells follow at once, so its leaf is worth keeping.
    pub fn clear_cells(&mut self, row: RowKey, refill: bool, runs_lack_row: impl FnOnce() -> bool) {
        self.revision += 1;
        let spot = self.locate(row, &[], false);
        let inherited = spot.leaf.map_or(0, |first| self.inherited_flags(first));
        let is_fresh = inherited & FRESH != 0;
        match (spot.directory, spot.leaf) {
            (Some(id), _) => {
                for leaf in self.remove_directory(row, id).leaves() {
                    self.log.release(leaf.address());
                }
            }
            (None, Some(address)) => {
                let record = self.log.record(address);
                if record.has(COMPLETE) && record.leaf().len() == 0 {
                    return;
                }
                if let Some((flags, body)) = self.log.edit(address)
                    && refill
                    && body.len() <= 2 * self.geometry.leaf_bytes
                {
                    *flags |= if is_fresh { 0 } else { COMPLETE | CLEARED | DIRTY };
                    return LeafMut(body).clear();
                }
                self.index.remove(row, Target::Record(address));
                self.log.release(address);
            }
            (None, None) if runs_lack_row() => return,
            (None, None) => {}
        }
        if !is_fresh {
            let marker = Piece { fence: &[], flags: COMPLETE | CLEARED, entries: &[] };
            self.install(row, Spot::default(), &[marker], Area::Mutable, Room::Exact);
        }
    }
}
