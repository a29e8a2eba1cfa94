//! A run: the immutable, sorted cells of one state within a file.
//!
//! Rows are ordered by place, then key. Blocks are grouped in partitions, each with an index and a
//! filter, and the run ends with an outline of its partitions. The outline stays in memory; how much
//! of the partitions does depends on the budget.

mod blob;
mod block;
mod cursor;
mod fences;
mod filter;
mod guide;
mod output;
mod partition;
mod writer;

use crate::Result;
use crate::budget::{Charge, Purpose};
use crate::encoding::{CHECKSUM_BYTES, unseal};
use crate::files::DataFile;
use crate::row::{KeyGroups, Place};
pub(crate) use cursor::RunCursor;
use fences::Fences;
pub(crate) use filter::Filter;
use guide::Guide;
pub(crate) use output::Output;
use partition::Partition;
pub(crate) use partition::Residency;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};
pub(crate) use writer::{Layout, RunWriter};

/// A point in the order of a run.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub place: Place,
    pub row: &'a [u8],
    pub cell: &'a [u8],
}

impl<'a> Target<'a> {
    pub fn at(place: Place) -> Self {
        Self { place, row: &[], cell: &[] }
    }

    #[inline]
    pub fn row_hash(&self) -> u64 {
        filter::row_hash(self.place)
    }

    #[inline]
    pub fn whole_row_hash(&self) -> u64 {
        filter::whole_row_hash(self.place)
    }

    #[inline]
    pub fn cell_hash(&self) -> u64 {
        filter::cell_hash(self.place, self.cell)
    }
}

/// What a manifest says of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunInfo {
    pub start: u64,
    pub outline_start: u64,
    pub end: u64,
    pub places: RangeInclusive<Place>,
    /// The size of all indexes, and of one plane of all filters.
    pub index_bytes: u64,
    pub plane_bytes: u64,
    /// Tombstones, and markers of cleared rows.
    pub removals: u64,
    /// The bounds of the times of last access and of the expiries. Empty if there is no live cell.
    pub access: RangeInclusive<i64>,
    pub expiry: RangeInclusive<i64>,
}

/// The payload of an outline's fence: where the partition's summary starts, and its length.
const SUMMARY_RANGE_BYTES: usize = 12;
type Outline<'a> = Fences<'a, SUMMARY_RANGE_BYTES>;

struct Resident {
    level: Residency,
    /// Empty while paged.
    partitions: Vec<Partition>,
    guide: Guide,
    charge: Charge,
}

pub(crate) struct Run {
    pub file: Arc<DataFile>,
    pub info: RunInfo,
    /// The blob files that it points into, by id, with the bytes that it uses of each.
    pub blobs: Vec<(Arc<DataFile>, u64)>,
    /// Read on first use, so that a restore reads nothing.
    outline: OnceLock<(Box<[u8]>, Charge)>,
    /// Never changes, so that a probe takes no lock. The store swaps in a copy of the run instead.
    resident: Resident,
}

impl Run {
    pub fn new(file: Arc<DataFile>, info: RunInfo, blobs: Vec<(Arc<DataFile>, u64)>) -> Self {
        let resident = Resident::new(Residency::Paged, &file.files.budget);
        Self { file, info, blobs, outline: OnceLock::new(), resident }
    }

    fn set_outline(&self, outline: Box<[u8]>) {
        let bytes = outline.len() + 2 * size_of::<Self>();
        let _ = self.outline.set((outline, self.file.files.budget.charge(Purpose::Filters, bytes)));
    }

    #[inline]
    fn loaded_outline(&self) -> Option<Outline<'_>> {
        Fences::parse(&self.outline.get()?.0).ok()
    }

    fn outline(&self) -> Result<Outline<'_>> {
        if self.outline.get().is_none() {
            let (start, mut bytes) = (self.info.outline_start, Vec::new());
            let len = self.info.end.saturating_sub(start);
            self.file.read(start, len, &mut bytes, |sealed| unseal(sealed).is_ok())?;
            self.set_outline(bytes[..bytes.len() - CHECKSUM_BYTES].into());
        }
        self.loaded_outline().ok_or_else(|| self.malformed())
    }

    pub fn malformed(&self) -> crate::Error {
        self.file.corrupt(format_args!("the run at {} does not follow the format", self.info.start))
    }

    /// The filter that answers for `target`, if it is in memory.
    #[inline]
    pub fn filter(&self, target: &Target) -> Option<&Filter> {
        let Resident { partitions, guide, .. } = &self.resident;
        let next = guide.count_before(partitions, target.place);
        let index = match partitions.get(next) {
            // Only the keys can tell on which side of that start the target lies.
            Some(next) if next.start == target.place => self.loaded_outline()?.find(target),
            _ => next.saturating_sub(1),
        };
        Some(&partitions.get(index)?.filter)
    }

    pub fn len(&self) -> u64 {
        self.info.end - self.info.start
    }

    /// An estimate of the bytes in a range of key groups. Never does I/O.
    pub fn bytes_in(&self, key_groups: KeyGroups) -> u64 {
        let places = key_groups.places();
        let before = places.start().checked_sub(1).map_or(0, |place| self.bytes_through(place));
        self.bytes_through(*places.end()).saturating_sub(before).max(1)
    }

    fn bytes_through(&self, place: Place) -> u64 {
        let (mut first, mut last) = self.info.places.clone().into_inner();
        if place < first || place >= last {
            return if place < first { 0 } else { self.len() };
        }
        let (mut start, mut end) = (self.info.start, self.info.end);
        if let Some(outline) = self.loaded_outline() {
            let index = outline.find_place(place);
            (first, start) = (outline.place(index), self.data_start(&outline, index));
            if index + 1 < outline.len() {
                (last, end) = (outline.place(index + 1), self.data_start(&outline, index + 1));
            }
        }
        // Hashes spread rows evenly.
        let share = place.saturating_sub(first) as f64 / last.saturating_sub(first).max(1) as f64;
        let within = (end.saturating_sub(start) as f64 * share) as u64;
        start.saturating_add(within).saturating_sub(self.info.start).min(self.len())
    }
}
