//! Reads of one row or cell from the runs of a state. The `may_hold` questions use memory alone and
//! are asked under the store's lock; the others do I/O and are not.

use super::{Merge, Slice, StateRuns};
use crate::Result;
use crate::budget::prefetch;
use crate::counters::Tally;
use crate::row::{Cell, Kind, Shape, key_group_of};
use crate::run::{Filter, RunCursor, Target};
use smallvec::SmallVec;

/// A scan reads at most this much of a run at once.
const SCAN_WINDOW_BYTES: usize = 64 << 10;

/// Whether filters are consulted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Filters(pub bool);

/// A cursor that stands on the newest version of a cell.
pub(crate) struct Found {
    cursor: RunCursor,
    blob: Option<Vec<u8>>,
}

impl Found {
    pub fn cell(&self) -> Cell<'_> {
        let cell = self.cursor.cell();
        self.blob.as_deref().map_or(cell, |value| Cell { value, kind: Kind::Value, ..cell })
    }

    /// Reads the value, if it is kept apart.
    pub fn resolve(&mut self, tally: &mut Tally) -> Result<()> {
        if self.cursor.cell().kind == Kind::Blob {
            let (pointer, file) = self.cursor.run.follow(self.cursor.cell().value)?;
            file.heat.add(1);
            tally.file_reads += 1;
            pointer.read(file, self.blob.insert(Vec::new()))?;
        }
        Ok(())
    }
}

/// What the runs say of a cell.
pub(crate) enum Answer {
    Cell(Box<Found>),
    Cleared,
    Unknown,
}

/// The filter key that says a run may hold the target's cell.
#[inline]
fn point_hash(shape: Shape, target: &Target) -> u64 {
    if shape == Shape::Map { target.cell_hash() } else { target.row_hash() }
}

impl Slice {
    #[inline]
    fn may_hold(&self, target: &Target, hash: u64, filters: Filters) -> bool {
        self.run.info.places.contains(&target.place)
            && (!filters.0 || self.run.filter(target).is_none_or(|it| it.may_contain(hash)))
    }

    /// Reads the one block that could hold a cell, unless the filter has none of `hashes`.
    pub(crate) fn read_cell(
        &self,
        target: &Target,
        hashes: &[u64],
        tally: &mut Tally,
    ) -> Result<Answer> {
        let mut cursor = RunCursor::new(self.run.clone(), target.place, 0);
        cursor.seek(target, hashes)?;
        tally.file_reads += cursor.file_reads;
        Ok(if !cursor.has_row || cursor.row() != (target.place, target.row) {
            Answer::Unknown
        } else if cursor.find_cell(target.cell)? {
            Answer::Cell(Box::new(Found { cursor, blob: None }))
        } else if cursor.row_is_whole() {
            Answer::Cleared
        } else {
            Answer::Unknown
        })
    }

    /// Whether the slice has a version of the cell, or hides the older ones.
    pub(crate) fn overrides(&self, shape: Shape, target: &Target) -> Result<bool> {
        let hashes = [point_hash(shape, target), target.whole_row_hash()];
        let hashes = &hashes[..if shape == Shape::Map { 2 } else { 1 }];
        Ok(self.key_groups.contains(key_group_of(target.place))
            && hashes.iter().any(|hash| self.may_hold(target, *hash, Filters(true)))
            && !matches!(self.read_cell(target, hashes, &mut Tally::default())?, Answer::Unknown))
    }
}

impl StateRuns {
    /// Whether any run may hold what `hash` stands for. If none does, each counts as a read saved.
    #[inline]
    fn may_hold(
        &self,
        target: &Target,
        hash: impl Fn() -> u64,
        filters: Filters,
        skips: &mut u64,
    ) -> bool {
        if self.slices.is_empty() {
            return false;
        }
        let slices = self.showing(key_group_of(target.place));
        let mut in_range = slices.clone().filter(|it| it.run.info.places.contains(&target.place));
        if !filters.0 {
            return in_range.next().is_some();
        }
        // Every filter is fetched before any is tested, so that the cache misses overlap.
        let (hash, mut asked) = (hash(), SmallVec::<[&Filter; 32]>::new());
        for slice in in_range {
            let Some(filter) = slice.run.filter(target) else { return true };
            prefetch(filter.words_for(hash));
            asked.push(filter);
        }
        let may_hold = asked.iter().any(|filter| filter.may_contain(hash));
        *skips += if may_hold { 0 } else { slices.count() as u64 };
        may_hold
    }

    #[inline]
    pub fn may_hold_row(&self, target: &Target, filters: Filters, skips: &mut u64) -> bool {
        self.may_hold(target, || target.row_hash(), filters, skips)
    }

    #[inline]
    pub fn may_hold_cell(
        &self,
        shape: Shape,
        target: &Target,
        filters: Filters,
        skips: &mut u64,
    ) -> bool {
        self.may_hold(target, || point_hash(shape, target), filters, skips)
    }

    /// The newest version of a cell, which may be a tombstone.
    pub fn find(
        &self,
        shape: Shape,
        target: &Target,
        filters: Filters,
        tally: &mut Tally,
    ) -> Result<Option<Found>> {
        let (hash, whole_hash) = (point_hash(shape, target), target.whole_row_hash());
        let mut slices = self.showing(key_group_of(target.place));
        while let Some(slice) = slices.next() {
            // A run that cleared the row matters only if an older one may hold the cell.
            let may_hide = || {
                shape == Shape::Map
                    && slice.may_hold(target, whole_hash, filters)
                    && slices.clone().any(|older| older.may_hold(target, hash, filters))
            };
            if !slice.may_hold(target, hash, filters) && !may_hide() {
                tally.filter_skips += u64::from(filters.0);
                continue;
            }
            let hash_count = if shape == Shape::Map { 2 } else { 1 } * usize::from(filters.0);
            slice.run.file.heat.add(1);
            match slice.read_cell(target, &[hash, whole_hash][..hash_count], tally)? {
                Answer::Cell(found) => return Ok(Some(*found)),
                Answer::Cleared => break,
                Answer::Unknown => {}
            }
        }
        Ok(None)
    }

    /// A merge of the runs that hold the target's row, standing before the target's cell.
    pub fn open_row(&self, target: &Target, filters: Filters, tally: &mut Tally) -> Result<Merge> {
        let (hash, mut cursors) = (target.row_hash(), Vec::new());
        for slice in self.showing(key_group_of(target.place)) {
            if !slice.may_hold(target, hash, filters) {
                tally.filter_skips += u64::from(filters.0);
                continue;
            }
            slice.run.file.heat.add(1);
            let mut cursor = RunCursor::new(slice.run.clone(), target.place, SCAN_WINDOW_BYTES);
            cursor.seek(target, &[hash][..usize::from(filters.0)])?;
            if !cursor.has_row || cursor.row() != (target.place, target.row) {
                tally.file_reads += cursor.file_reads;
                continue;
            }
            cursor.advance_to(target.cell)?;
            let is_whole = cursor.row_is_whole();
            cursors.push(cursor);
            if is_whole {
                break;
            }
        }
        Ok(Merge::of_row(cursors))
    }
}
