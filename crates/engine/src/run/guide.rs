//! Finds the partition of a place in one step. Every read that memory cannot answer does so in each
//! run, and a search would miss the processor's cache several times in a row.

use super::partition::Partition;
use crate::row::Place;

/// With this many, few ranges hold the start of a partition.
const RANGES_PER_PARTITION: u64 = 4;

/// Cuts the places of a run into equal ranges.
#[derive(Default)]
pub(super) struct Guide {
    first: Place,
    shift: u32,
    /// For each range, and for their end, how many partitions start before it.
    counts: Box<[u32]>,
}

impl Guide {
    pub fn new(partitions: &[Partition]) -> Self {
        let [first, .., last] = partitions else { return Self::default() };
        let (first, width) = (first.start, last.start.saturating_sub(first.start));
        let shift = (width / (RANGES_PER_PARTITION * partitions.len() as u64)).max(1).ilog2() + 1;
        let mut count = 0;
        let count_before = |range: u64| {
            let is_before = |it: &&Partition| it.start.saturating_sub(first) >> shift < range;
            count += partitions[count..].iter().take_while(is_before).count();
            count as u32
        };
        Self { first, shift, counts: (0..=(width >> shift) + 1).map(count_before).collect() }
    }

    /// How many partitions start before `place`.
    #[inline]
    pub fn count_before(&self, partitions: &[Partition], place: Place) -> usize {
        let range = (place.saturating_sub(self.first) >> self.shift) as usize;
        let Some(&[low, high, ..]) = self.counts.get(range..) else { return partitions.len() };
        let near = &partitions[low as usize..high as usize];
        low as usize + near.partition_point(|partition| partition.start < place)
    }
}
