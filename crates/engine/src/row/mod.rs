//! The data model: a row is all that one state holds for one key, as cells in byte order.
//! There is one merge rule: the newest cell wins.

mod cell;
pub(crate) mod chunk;
mod expiry;
mod lifetime;
mod scan;

pub(crate) use cell::{Cell, Kind, NEVER, separator};
pub(crate) use expiry::{Expiry, TIMESTAMP_END, access_time};
pub(crate) use lifetime::{LifetimeClock, Moment};
pub(crate) use scan::Sink;
pub use scan::{Parts, ScanLimit, Scanned};
use std::ops::RangeInclusive;

/// The longest row key, cell key or timer.
pub const MAX_KEY_BYTES: usize = 16 << 20;
/// The longest value, list element or map value.
pub const MAX_VALUE_BYTES: usize = 1 << 30;

/// The most shards of a state, and the most files of runs that one flush writes.
const MAX_PARTS: u64 = 16;

/// How a state lays its rows out in cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One cell, with an empty key.
    Value,
    /// One cell per entry.
    Map,
    /// One cell per element or chunk of small elements, keyed by a sequence number.
    List,
    /// One row per key group, with one cell per timer.
    Timers,
}

/// A state of one store. It is not stored, and differs after a restore.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(pub u16);

/// Names a row.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The state that holds it.
    pub state: StateId,
    /// The key group of its key.
    pub key_group: u16,
    /// The serialised key and namespace, or a whole timer.
    pub key: &'a [u8],
}

/// A range of key groups, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KeyGroups {
    /// The first key group.
    pub first: u16,
    /// The last key group.
    pub last: u16,
}

impl KeyGroups {
    /// The key groups in both ranges, if any.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let (first, last) = (self.first.max(other.first), self.last.min(other.last));
        (first <= last).then_some(Self { first, last })
    }

    /// Whether the range holds `key_group`.
    pub fn contains(self, key_group: u16) -> bool {
        (self.first..=self.last).contains(&key_group)
    }

    /// The range in equal parts, as many as `wanted` rounded down to a power of two, so that the
    /// bounds of fewer parts are also bounds of more.
    pub(crate) fn split(self, wanted: u64) -> impl Iterator<Item = Self> {
        let (first, width) = (u64::from(self.first), u64::from(self.last - self.first) + 1);
        let count = (1 << wanted.clamp(1, MAX_PARTS).ilog2()).min(width);
        let bound = move |number: u64| first + width * number / count;
        (0..count).map(move |n| Self { first: bound(n) as u16, last: (bound(n + 1) - 1) as u16 })
    }

    pub(crate) fn places(self) -> RangeInclusive<Place> {
        first_place(self.first)..=first_place(self.last) | HASH_MASK
    }
}

/// Where a row sorts: its key group above 48 bits of its key's hash. The key breaks ties.
pub(crate) type Place = u64;

const HASH_BITS: u32 = 48;
const HASH_MASK: u64 = (1 << HASH_BITS) - 1;

#[inline]
pub(crate) fn place(key_group: u16, key: &[u8]) -> Place {
    first_place(key_group) | xxhash_rust::xxh3::xxh3_64(key) >> (64 - HASH_BITS)
}

#[inline]
pub(crate) fn first_place(key_group: u16) -> Place {
    u64::from(key_group) << HASH_BITS
}

#[inline]
pub(crate) fn key_group_of(place: Place) -> u16 {
    (place >> HASH_BITS) as u16
}

/// Spreads every bit of `value` over the result.
#[inline]
pub(crate) fn mix(value: u64) -> u64 {
    let product = u128::from(value) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

/// A row whose key has been hashed.
#[derive(Clone, Copy)]
pub(crate) struct RowKey<'a> {
    pub state: u16,
    pub place: Place,
    pub key: &'a [u8],
}

impl<'a> From<Row<'a>> for RowKey<'a> {
    #[inline(always)]
    fn from(row: Row<'a>) -> Self {
        Self { state: row.state.0, place: place(row.key_group, row.key), key: row.key }
    }
}
