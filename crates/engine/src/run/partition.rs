//! The summary of a partition, its index and filter, and how much of it a run keeps in memory.

use super::fences::Fences;
use super::filter::{Filter, PLANES};
use super::guide::Guide;
use super::{Outline, Resident, Run, SUMMARY_RANGE_BYTES};
use crate::Result;
use crate::budget::{Budget, Purpose};
use crate::encoding::{CHECKSUM_BYTES, Decoded, Decoder, seal, unseal};
use crate::row::Place;
use std::ops::Range;

/// The payload of an index's fence is where the block ends, counted from the partition's start.
pub(super) type BlockIndex<'a> = Fences<'a, 4>;

/// What a run keeps in memory, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Residency {
    /// A read fetches the partition's summary first.
    Paged,
    Index,
    QuarterFilter,
    HalfFilter,
    WholeFilter,
}

impl Residency {
    pub(super) fn quarters(self) -> usize {
        match self {
            Self::Paged | Self::Index => 0,
            Self::QuarterFilter => 1,
            Self::HalfFilter => 2,
            Self::WholeFilter => 4,
        }
    }
}

#[derive(Clone)]
pub(super) struct Partition {
    /// The place of its first row.
    pub start: Place,
    pub index: Box<[u8]>,
    pub filter: Filter,
}

impl Partition {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.bytes());
        out.extend_from_slice(&((self.filter.words.len() / PLANES) as u32).to_le_bytes());
        out.extend(self.filter.words.iter().flat_map(|word| word.to_le_bytes()));
        out.extend_from_slice(&self.index);
        seal(&mut out);
        out
    }

    fn decode(bytes: &[u8]) -> Decoded<Self> {
        let mut rest = Decoder(bytes);
        let blocks = rest.u32()? as usize;
        let words = rest.arrays(blocks * PLANES)?.iter().map(|word| u64::from_le_bytes(*word));
        let start = BlockIndex::parse(rest.0)?.place(0);
        Ok(Self { start, filter: Filter::from_words(words.collect()), index: rest.0.into() })
    }

    pub fn blocks(&self) -> BlockIndex<'_> {
        BlockIndex::parse(&self.index).expect("the index was checked when it was read")
    }

    pub fn bytes(&self) -> usize {
        self.index.len() + 8 * self.filter.words.len() + size_of::<Self>() + 48
    }
}

pub(super) fn encode_summary_range(start: u64, len: usize) -> [u8; SUMMARY_RANGE_BYTES] {
    let mut payload = [0; SUMMARY_RANGE_BYTES];
    payload[..8].copy_from_slice(&start.to_le_bytes());
    payload[8..].copy_from_slice(&(len as u32).to_le_bytes());
    payload
}

fn summary_range(outline: &Outline, partition: usize) -> Range<u64> {
    let payload = outline.payload(partition);
    let mut fields = Decoder(&payload);
    let (start, len) = (fields.u64().unwrap_or(0), fields.u32().unwrap_or(0));
    start..start.saturating_add(len.into())
}

impl Run {
    /// Where the blocks of a partition begin: after the summary of the one before.
    pub(super) fn data_start(&self, outline: &Outline, partition: usize) -> u64 {
        partition
            .checked_sub(1)
            .map_or(self.info.start, |before| summary_range(outline, before).end)
    }

    pub(super) fn read_partition(&self, outline: &Outline, partition: usize) -> Result<Partition> {
        let (range, mut bytes) = (summary_range(outline, partition), Vec::new());
        self.file
            .read(range.start, range.end - range.start, &mut bytes, |it| unseal(it).is_ok())?;
        Partition::decode(&bytes[..bytes.len() - CHECKSUM_BYTES]).map_err(|_| self.malformed())
    }

    pub fn residency(&self) -> Residency {
        self.resident.level
    }

    /// About how much memory a level takes.
    pub fn resident_bytes(&self, level: Residency) -> u64 {
        let filter = self.info.plane_bytes.saturating_mul(level.quarters() as u64) / 2;
        if level == Residency::Paged { 0 } else { self.info.index_bytes.saturating_add(filter) }
    }

    /// The same run with more or less of its summaries in memory.
    pub fn with_residency(&self, level: Residency) -> Result<Self> {
        let mut run = Self::new(self.file.clone(), self.info.clone(), self.blobs.clone());
        let outline = self.outline()?;
        self.outline.get().into_iter().for_each(|(bytes, _)| run.set_outline(bytes.clone()));
        run.resident.level = level;
        for index in (0..outline.len()).filter(|_| level != Residency::Paged) {
            self.file.files.status.check()?;
            let held = self.resident.partitions.get(index).filter(|_| level <= self.residency());
            let mut partition =
                held.cloned().map_or_else(|| self.read_partition(&outline, index), Ok)?;
            partition.filter.keep_quarters(level.quarters());
            run.resident.push(partition);
        }
        run.resident.complete();
        Ok(run)
    }
}

impl Resident {
    pub(super) fn new(level: Residency, budget: &Budget) -> Self {
        let charge = budget.charge(Purpose::Filters, 0);
        Self { level, partitions: Vec::new(), guide: Guide::default(), charge }
    }

    /// Follows the last `push`.
    pub(super) fn complete(&mut self) {
        self.guide = Guide::new(&self.partitions);
    }

    pub(super) fn push(&mut self, partition: Partition) {
        self.charge.resize(self.charge.bytes() + partition.bytes());
        self.partitions.push(partition);
    }

    pub(super) fn page_out(&mut self) {
        (self.level, self.partitions) = (Residency::Paged, Vec::new());
        self.charge.resize(0);
    }
}
