//! The leaves of a row that has several. Their ranges cover all keys; a range with no leaf is a gap,
//! about which memory knows nothing.

use super::index::Slot;
use crate::row::{Place, RowKey};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};

pub(crate) type Fence = SmallVec<[u8; 24]>;

/// An estimate of what a range costs in the tree, beside a long fence.
const RANGE_BYTES: usize = 88;
/// An estimate of the directory itself and its first tree node.
const BASE_BYTES: usize = 700;

pub(super) struct Directory {
    state: u16,
    place: Place,
    key: Box<[u8]>,
    ranges: BTreeMap<Fence, Option<Slot>>,
    /// No live cell sorts before this, so a map used as a queue never wades through its past.
    pub empty_before: Fence,
    pub bytes: usize,
}

fn range_bytes(fence: &[u8]) -> usize {
    RANGE_BYTES + if fence.len() > 24 { fence.len() } else { 0 }
}

impl Directory {
    /// A directory whose one range holds `first`.
    pub fn new(row: RowKey, first: Option<Slot>) -> Self {
        Self {
            state: row.state,
            place: row.place,
            key: row.key.into(),
            ranges: BTreeMap::from([(Fence::new(), first)]),
            empty_before: Fence::new(),
            bytes: BASE_BYTES + row.key.len(),
        }
    }

    #[inline]
    pub fn row(&self) -> RowKey<'_> {
        RowKey { state: self.state, place: self.place, key: &self.key }
    }

    /// The range that holds `key`.
    #[inline]
    pub fn range_of(&mut self, key: &[u8]) -> (&Fence, &mut Option<Slot>) {
        // Lists and most maps grow at the end.
        if self.ranges.last_key_value().is_some_and(|(fence, _)| fence.as_slice() <= key) {
            return self.ranges.iter_mut().next_back().expect("there is a last range");
        }
        let mut up_to_key = self.ranges.range_mut::<[u8], _>((Unbounded, Included(key)));
        up_to_key.next_back().expect("the first fence is empty")
    }

    /// The ranges from the one that holds `key` on.
    pub fn ranges_from(&mut self, key: &[u8]) -> impl Iterator<Item = (&Fence, &mut Option<Slot>)> {
        let first = if key.is_empty() { Fence::new() } else { self.range_of(key).0.clone() };
        self.ranges.range_mut(first..)
    }

    pub fn leaves(&self) -> impl Iterator<Item = Slot> {
        self.ranges.values().flatten().copied()
    }

    /// Starts a range at `fence`, or changes the one that starts there.
    pub fn set(&mut self, fence: &[u8], leaf: Option<Slot>) {
        if self.ranges.insert(Fence::from_slice(fence), leaf).is_none() {
            self.bytes += range_bytes(fence);
        }
    }

    /// Makes a range a gap. Returns whether no leaf is left.
    pub fn forget(&mut self, fence: &[u8]) -> bool {
        self.set(fence, None);
        let mut gap = Fence::from_slice(fence);
        while let Some((previous, None)) = self.ranges.range(..gap.clone()).next_back() {
            gap = previous.clone();
        }
        while let Some((next, None)) =
            self.ranges.range::<Fence, _>((Excluded(&gap), Unbounded)).next()
        {
            let next = next.clone();
            self.ranges.remove(&next);
            self.bytes -= range_bytes(&next);
        }
        self.ranges.len() == 1
    }
}
