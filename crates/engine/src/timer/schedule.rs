//! The firing order of the live timers in memory, which are known here by number.
//!
//! Timers wait in one unsorted bucket per span of time, so adding and removing one is cheap. Only the
//! earliest bucket is sorted, when it is first looked at.

use super::Position;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BinaryHeap};

/// An estimate of what a bucket costs in the tree.
const BUCKET_BYTES: usize = 64;
/// A bucket spans this many milliseconds, so that the tree stays small when all times differ.
const BUCKET_SPAN: u64 = 64;
/// Stamps start here, so that none equals an index in a bucket.
const FIRST_STAMP: u64 = 1 << 32;

/// A position, and a second hash so that timers which share one always fire in the same order.
pub(super) type Rank = (Position, u32);

/// A timer in firing order. One that is removed stays, and is told by its stale stamp.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Due {
    rank: Rank,
    timer: u32,
    stamp: u64,
}

#[derive(Default)]
pub(super) struct Schedule {
    /// For each timer, its index in its bucket, or its stamp if it is due.
    links: Vec<u64>,
    /// The timers of each span after `due_through`.
    buckets: BTreeMap<u64, SmallVec<[u32; 4]>>,
    due_through: Option<u64>,
    /// The earliest bucket, last first.
    sorted: Vec<Due>,
    /// Timers that were added at or before `due_through`.
    late: BinaryHeap<Reverse<Due>>,
    stale: usize,
    stamps: u64,
}

#[inline]
fn span_of(position: Position) -> u64 {
    position.order / BUCKET_SPAN
}

impl Schedule {
    #[inline]
    pub fn insert(&mut self, timer: u32, position: Position, rank: impl FnOnce() -> Rank) {
        if self.links.len() <= timer as usize {
            self.links.resize(timer as usize + 1, 0);
        }
        let span = span_of(position);
        if self.due_through.is_some_and(|due| span <= due) {
            let due = self.stamp(timer, rank());
            return self.late.push(Reverse(due));
        }
        // Most timers are set for the latest time so far.
        let bucket = match self.buckets.last_entry().filter(|last| *last.key() == span) {
            Some(latest) => latest.into_mut(),
            None => self.buckets.entry(span).or_default(),
        };
        self.links[timer as usize] = bucket.len() as u64;
        bucket.push(timer);
    }

    #[inline]
    fn stamp(&mut self, timer: u32, rank: Rank) -> Due {
        self.stamps += 1;
        self.links[timer as usize] = FIRST_STAMP + self.stamps;
        Due { rank, timer, stamp: FIRST_STAMP + self.stamps }
    }

    /// Removes a timer that is scheduled.
    #[inline]
    pub fn remove(&mut self, timer: u32, position: Position) {
        let link = std::mem::take(&mut self.links[timer as usize]);
        if link >= FIRST_STAMP {
            return self.count_stale();
        }
        let Entry::Occupied(mut entry) = self.buckets.entry(span_of(position)) else {
            unreachable!("a timer that is not due is in its bucket")
        };
        let bucket = entry.get_mut();
        bucket.swap_remove(link as usize);
        if let Some(moved) = bucket.get(link as usize) {
            self.links[*moved as usize] = link;
        }
        if bucket.is_empty() {
            entry.remove();
        } else if bucket.capacity() > 4 * bucket.len() + 16 {
            bucket.shrink_to_fit();
        }
    }

    #[inline]
    fn count_stale(&mut self) {
        self.stale += 1;
        if self.stale > (self.sorted.len() + self.late.len()) / 2 + 64 {
            let links = &self.links;
            self.sorted.retain(|due| links[due.timer as usize] == due.stamp);
            self.late.retain(|Reverse(due)| links[due.timer as usize] == due.stamp);
            self.stale = 0;
        }
    }

    /// The timer that fires first.
    #[inline]
    pub fn first(&mut self, rank_of: impl Fn(u32) -> Rank) -> Option<u32> {
        loop {
            let late = self.late.peek().map(|Reverse(late)| late);
            let late = late.filter(|late| self.sorted.last().is_none_or(|next| *late < next));
            let Some(due) = late.or(self.sorted.last()) else {
                return self.sort_earliest(rank_of);
            };
            if self.links[due.timer as usize] == due.stamp {
                return Some(due.timer);
            }
            if late.is_some() {
                self.late.pop();
            } else {
                self.sorted.pop();
            }
            self.stale -= 1;
        }
    }

    #[inline(never)]
    fn sort_earliest(&mut self, rank_of: impl Fn(u32) -> Rank) -> Option<u32> {
        self.due_through = None;
        let (span, bucket) = self.buckets.pop_first()?;
        self.due_through = Some(span);
        self.sorted.reserve_exact(bucket.len());
        for timer in bucket {
            let due = self.stamp(timer, rank_of(timer));
            self.sorted.push(due);
        }
        self.sorted.sort_unstable_by_key(|due| Reverse(due.rank));
        self.sorted.last().map(|due| due.timer)
    }

    pub fn bytes(&self) -> usize {
        self.links.len() * (size_of::<u64>() + 2 * size_of::<u32>())
            + self.buckets.len() * BUCKET_BYTES
            + (self.sorted.capacity() + self.late.capacity()) * size_of::<Due>()
    }
}
