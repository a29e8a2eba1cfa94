//! When a cell may be removed. A cell expires by its own expiry, or by the state's TTL and the time
//! of last access with which Flink starts the value.

use super::{Cell, Shape};

/// A time of last access lies within this many bytes from the start of a value.
pub(crate) const TIMESTAMP_END: usize = 9;

/// The time that the cell holds if its state has a TTL; a timer's own time.
#[inline]
pub(crate) fn access_time(shape: Shape, cell: &Cell) -> i64 {
    let time = match shape {
        Shape::Value | Shape::List => leading_time(cell.value),
        // A null flag comes first.
        Shape::Map => cell.value.get(1..).and_then(leading_time),
        Shape::Timers => leading_time(cell.key).map(|flipped| flipped ^ i64::MIN),
    };
    time.unwrap_or(i64::MAX)
}

#[inline]
pub(super) fn leading_time(bytes: &[u8]) -> Option<i64> {
    bytes.first_chunk().map(|time| i64::from_be_bytes(*time))
}

/// What has expired in one state at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Expiry {
    pub shape: Shape,
    pub ttl_millis: Option<i64>,
    pub now: i64,
}

impl Expiry {
    #[inline]
    pub fn covers(&self, cell: &Cell) -> bool {
        !cell.is_tombstone() && self.covers_times(access_time(self.shape, cell), cell.expiry)
    }

    #[inline]
    pub fn covers_times(&self, access: i64, expiry: i64) -> bool {
        expiry <= self.now
            || self.ttl_millis.is_some_and(|ttl| access.saturating_add(ttl) <= self.now)
    }
}
