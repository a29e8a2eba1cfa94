//! The firing order of the live timers in memory, which are known here by number.
//!
//! Timers wait in one unsorted bucket per time, so adding and removing one is cheap. Only the
//! earliest bucket is ordered, when it is first looked at.

use super::Position;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

const NONE: u32 = u32::MAX;
/// An estimate of what a bucket costs in the tree.
const BUCKET_BYTES: usize = 32;

/// A position, and a second hash so that timers which share one always fire in the same order.
pub(super) type Rank = (Position, u32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Unscheduled,
    Bucket {
        previous: u32,
        next: u32,
    },
    /// In `due` under this stamp. A removed timer stays there, and is told by a stale stamp.
    Due {
        stamp: u64,
    },
}

#[derive(Default)]
pub(super) struct Schedule {
    links: Vec<Link>,
    /// The first timer of each time after `due_through`.
    buckets: BTreeMap<u64, u32>,
    due: BinaryHeap<Reverse<(Rank, u64, u32)>>,
    due_through: Option<u64>,
    stale: usize,
    last_stamp: u64,
}

impl Schedule {
    #[inline]
    pub fn insert(&mut self, timer: u32, position: Position, rank: impl FnOnce() -> Rank) {
        if self.links.len() <= timer as usize {
            self.links.resize(timer as usize + 1, Link::Unscheduled);
        }
        if self.due_through.is_some_and(|order| position.order <= order) {
            let entry = self.stamp(timer, rank());
            return self.due.push(entry);
        }
        // Most timers are set for the latest time so far.
        let latest = self.buckets.last_entry().filter(|last| *last.key() == position.order);
        let next = match latest {
            Some(mut bucket) => bucket.insert(timer),
            None => self.buckets.insert(position.order, timer).unwrap_or(NONE),
        };
        self.links[timer as usize] = Link::Bucket { previous: NONE, next };
        if let Some(Link::Bucket { previous, .. }) = self.links.get_mut(next as usize) {
            *previous = timer;
        }
    }

    #[inline]
    fn stamp(&mut self, timer: u32, rank: Rank) -> Reverse<(Rank, u64, u32)> {
        self.last_stamp += 1;
        self.links[timer as usize] = Link::Due { stamp: self.last_stamp };
        Reverse((rank, self.last_stamp, timer))
    }

    #[inline]
    pub fn remove(&mut self, timer: u32, position: Position) {
        match std::mem::replace(&mut self.links[timer as usize], Link::Unscheduled) {
            Link::Unscheduled => {}
            Link::Due { .. } => {
                self.stale += 1;
                if self.stale > self.due.len() / 2 + 64 {
                    let links = &self.links;
                    self.due.retain(|&Reverse((_, stamp, it))| {
                        links[it as usize] == Link::Due { stamp }
                    });
                    self.stale = 0;
                }
            }
            Link::Bucket { previous, next } => {
                if let Some(Link::Bucket { previous: back, .. }) = self.links.get_mut(next as usize)
                {
                    *back = previous;
                }
                match self.links.get_mut(previous as usize) {
                    Some(Link::Bucket { next: forward, .. }) => *forward = next,
                    _ if next == NONE => drop(self.buckets.remove(&position.order)),
                    _ => drop(self.buckets.insert(position.order, next)),
                }
            }
        }
    }

    /// The timer that fires first.
    #[inline]
    pub fn first(&mut self, rank_of: impl Fn(u32) -> Rank) -> Option<u32> {
        while let Some(&Reverse((_, stamp, timer))) = self.due.peek() {
            if self.links[timer as usize] == (Link::Due { stamp }) {
                return Some(timer);
            }
            self.due.pop();
            self.stale -= 1;
        }
        self.due_through = None;
        let (order, mut timer) = self.buckets.pop_first()?;
        self.due_through = Some(order);
        let mut due = std::mem::take(&mut self.due).into_vec();
        while let Some(&Link::Bucket { next, .. }) = self.links.get(timer as usize) {
            due.push(self.stamp(timer, rank_of(timer)));
            timer = next;
        }
        self.due = due.into();
        self.due.peek().map(|Reverse((_, _, timer))| *timer)
    }

    pub fn bytes(&self) -> usize {
        self.links.len() * size_of::<Link>()
            + self.buckets.len() * BUCKET_BYTES
            + self.due.capacity() * size_of::<(Rank, u64, u32)>()
    }
}
