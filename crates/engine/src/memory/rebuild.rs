//! Writes new leaves in place of an old one: to copy a frozen leaf, to grow or split a full one, or
//! to add what was read from the runs.

use super::cells::Spot;
use super::directory::Directory;
use super::index::{Slot, Target};
use super::leaf::{CHANGED, Leaf, LeafMut, Marked};
use super::log::{Address, Area};
use super::record::{CLEARED, COMPLETE, DIRTY, FRESH, LEAF, Record};
use super::{Table, find};
use crate::row::{RowKey, separator};
use smallvec::SmallVec;

/// Sorted cells of the key range from `fence` to the next piece's, however many they are.
pub(super) struct Piece<'a> {
    pub fence: &'a [u8],
    pub flags: u8,
    pub entries: &'a [Marked<'a>],
}

/// How much space a new leaf has for cells.
#[derive(Clone, Copy)]
pub(super) enum Room {
    Exact,
    Double,
    Bytes(usize),
}

type Ranges<'a> = SmallVec<[(&'a [u8], Option<Address>); 4]>;

/// The cells of a leaf for its next copy. Marks belong to an epoch, so only a mutable leaf keeps them.
pub(super) fn carried_over(
    record: Record<'_>,
    is_mutable: bool,
) -> impl Iterator<Item = Marked<'_>> {
    let entries = record.leaf().entries(0);
    entries.map(move |entry| if is_mutable { entry } else { Marked { marks: 0, ..entry } })
}

/// Whether a complete leaf needs the entry: there, a missing cell already reads as absent.
pub(super) fn is_needed(entry: &Marked) -> bool {
    !entry.cell.is_tombstone() || entry.marks & CHANGED != 0
}

impl Table {
    /// The flags that pass from a leaf to those that take over its range.
    pub(super) fn inherited_flags(&self, leaf: Address) -> u8 {
        let of_epoch = if self.log.is_mutable(leaf) { CLEARED | FRESH } else { 0 };
        self.log.record(leaf).flags() & (COMPLETE | of_epoch)
    }

    /// Rebuilds a leaf with `entry` at the position that a search gave.
    pub(super) fn rebuild_with(
        &mut self,
        row: RowKey,
        spot: Spot,
        old: Address,
        position: Result<usize, usize>,
        entry: Marked,
    ) {
        let (flags, is_mutable) = (self.inherited_flags(old), self.log.is_mutable(old));
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.clear();
        scratch.extend_from_slice(self.log.record(old).0);
        {
            let record = Record(&scratch);
            let mut entries = SmallVec::<[Marked; 32]>::with_capacity(record.leaf().len() + 1);
            entries.extend(carried_over(record, is_mutable));
            match position {
                Ok(index) => entries[index] = entry,
                Err(index) => entries.insert(index, entry),
            }
            if flags & COMPLETE != 0 {
                entries.retain(|entry| is_needed(entry));
            }
            // A leaf that is only being copied out of a frozen segment has not shown that it grows.
            let room = if is_mutable || position.is_err() { Room::Double } else { Room::Exact };
            let piece = Piece { fence: record.leaf().fence, flags, entries: &entries };
            self.install(row, spot, &[piece], Area::Mutable, room);
        }
        if scratch.capacity() <= 64 << 10 {
            self.scratch = scratch;
        }
    }

    /// Puts `pieces` in place of what `spot` names.
    pub(super) fn install(
        &mut self,
        row: RowKey,
        spot: Spot,
        pieces: &[Piece],
        area: Area,
        room: Room,
    ) {
        let mut ranges = Ranges::new();
        // The index finds a row by reading its record, so let go of the slot before the record.
        let is_single =
            pieces.len() == 1 && spot.directory.is_none() && self.fits(pieces[0].entries);
        let directory = (!is_single).then(|| self.directory_for(row, spot));
        if let (true, Some(old)) = (is_single, spot.leaf) {
            self.index.remove(row, Target::Record(old));
        }
        if let Some(old) = spot.leaf {
            self.log.release(old);
        }
        for piece in pieces {
            self.write_piece(row, piece, area, room, &mut ranges);
        }
        match (directory, ranges[0].1) {
            (Some(id), _) => self.change_directory(id, |directory| {
                for (fence, leaf) in ranges {
                    directory.set(fence, leaf.map(Slot::detached));
                }
            }),
            (None, Some(leaf)) => self.index.insert(row, Target::Record(leaf)),
            (None, None) => {}
        }
    }

    fn fits(&self, entries: &[Marked]) -> bool {
        self.leaves_for(entries).0 == 1
    }

    /// How many leaves the entries need, and their size.
    fn leaves_for(&self, entries: &[Marked]) -> (usize, usize) {
        let bytes: usize = entries.iter().map(Marked::size).sum();
        let by_size = bytes.div_ceil(self.geometry.leaf_bytes);
        let by_count = entries.len().div_ceil(self.geometry.leaf_cells);
        (by_size.max(by_count).min(entries.len()).max(1), bytes)
    }

    fn write_piece<'a>(
        &mut self,
        row: RowKey,
        piece: &Piece<'a>,
        area: Area,
        room: Room,
        ranges: &mut Ranges<'a>,
    ) {
        if piece.entries.is_empty() && piece.flags & COMPLETE == 0 {
            return ranges.push((piece.fence, None));
        }
        let (leaves, total_bytes) = self.leaves_for(piece.entries);
        let (even_bytes, even_count) =
            (total_bytes.div_ceil(leaves), piece.entries.len().div_ceil(leaves));
        let (mut fence, mut rest) = (piece.fence, piece.entries);
        loop {
            let (mut count, mut bytes) = (rest.len(), total_bytes);
            if leaves > 1 {
                (count, bytes) = (1, rest[0].size());
                while let Some(next) = rest.get(count).map(Marked::size)
                    && count < even_count.max(self.geometry.leaf_cells / 2)
                    && bytes < even_bytes
                    && bytes + next <= self.geometry.leaf_bytes
                {
                    (count, bytes) = (count + 1, bytes + next);
                }
            }
            let (entries, later) = rest.split_at(count);
            let wanted = match room {
                Room::Exact => 0,
                Room::Double => (2 * bytes).min(self.geometry.leaf_bytes),
                Room::Bytes(wanted) => wanted,
            };
            let is_dirty =
                piece.flags & CLEARED != 0 || entries.iter().any(|e| e.marks & CHANGED != 0);
            let flags = LEAF | piece.flags | if is_dirty { DIRTY } else { 0 };
            let size = Record::size_for(row, Leaf::body_len(fence, bytes.max(wanted)));
            let (address, record) = self.log.append(area, size, false);
            LeafMut::build(Record::start(record, row, flags), fence, entries);
            ranges.push((fence, Some(address)));
            let Some(next) = later.first() else { return };
            (fence, rest) = (separator(entries[count - 1].cell.key, next.cell.key), later);
        }
    }

    /// The row's directory, which is made if the row has one leaf or none.
    pub(super) fn directory_for(&mut self, row: RowKey, spot: Spot) -> usize {
        spot.directory.unwrap_or_else(|| {
            let directory = Directory::new(row, spot.leaf.map(Slot::detached));
            self.directory_bytes += directory.bytes;
            let id = self.directories.insert(directory);
            match find(&mut self.index, &self.log, &self.directories, row) {
                Some(slot) => slot.point_to(Target::Directory(id)),
                None => self.index.insert(row, Target::Directory(id)),
            }
            id
        })
    }

    pub(super) fn change_directory<T>(
        &mut self,
        id: usize,
        change: impl FnOnce(&mut Directory) -> T,
    ) -> T {
        let directory = &mut self.directories[id];
        self.directory_bytes -= directory.bytes;
        let result = change(directory);
        self.directory_bytes += directory.bytes;
        result
    }

    pub(super) fn remove_directory(&mut self, row: RowKey, id: usize) -> Directory {
        self.index.remove(row, Target::Directory(id));
        let directory = self.directories.remove(id);
        self.directory_bytes -= directory.bytes;
        directory
    }
}
