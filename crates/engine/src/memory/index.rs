//! The hash index from a row to its record or directory.
//!
//! It is extendible hashing over segments of the budget's pool, with linear probing inside each. So
//! a look-up is one cache miss within huge pages, and growing never moves more than one segment.

use super::log::{ADDRESS_BITS, Address};
use crate::budget::{Budget, Purpose, SEGMENT_BYTES, Segment};
use crate::row::{RowKey, mix};
use slab::Slab;
use std::sync::Arc;
use zerocopy::{FromBytes, IntoBytes, KnownLayout};

const REFERENCED: u64 = 1 << ADDRESS_BITS;
const DIRECTORY: u64 = REFERENCED << 1;
const HASH_SHIFT: u32 = ADDRESS_BITS + 2;

const SLOTS: usize = SEGMENT_BYTES / size_of::<Slot>();
const SPLIT_AT: usize = SLOTS * 3 / 4;
const JOIN_BELOW: usize = SLOTS / 4;
/// A slot keeps too little hash to tell all rows of a large budget apart, so further bits choose one
/// of several shards: one for each this many bytes.
const SHARD_BYTES: usize = 128 << 20;

/// What a slot points to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Record(Address),
    Directory(usize),
}

/// A target, whether it was read since it was written, and enough hash to move it. Zero is empty.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, KnownLayout)]
#[repr(transparent)]
pub(super) struct Slot(u64);

impl Slot {
    /// A slot that lives outside the index.
    pub fn detached(address: Address) -> Self {
        Self(address.0)
    }

    #[inline]
    pub fn address(self) -> Address {
        Address(self.0 & (REFERENCED - 1))
    }

    #[inline]
    pub fn target(self) -> Target {
        if self.0 & DIRECTORY == 0 {
            Target::Record(self.address())
        } else {
            Target::Directory(self.address().0 as usize)
        }
    }

    #[inline]
    pub fn point_to(&mut self, target: Target) {
        let bits = match target {
            Target::Record(address) => address.0,
            Target::Directory(id) => id as u64 | DIRECTORY,
        };
        self.0 = self.0 >> HASH_SHIFT << HASH_SHIFT | bits;
    }

    #[inline]
    pub fn is_referenced(self) -> bool {
        self.0 & REFERENCED != 0
    }

    #[inline]
    pub fn set_referenced(&mut self, referenced: bool) {
        self.0 = self.0 & !REFERENCED | u64::from(referenced) << ADDRESS_BITS;
    }

    /// Never zero. Its low bits choose the bucket.
    #[inline]
    fn hash(self) -> usize {
        (self.0 >> HASH_SHIFT) as usize
    }
}

#[inline(always)]
fn home(hash: usize) -> usize {
    ((hash as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

/// The slots whose hashes share their lowest `depth` bits.
struct Bucket {
    segment: Segment,
    len: usize,
    depth: u32,
}

impl Bucket {
    fn new(budget: &Budget, depth: u32) -> Self {
        let mut segment = budget.segment(Purpose::Index, SEGMENT_BYTES);
        segment.bytes_mut().fill(0);
        Self { segment, len: 0, depth }
    }

    #[inline(always)]
    fn slots(&mut self) -> &mut [Slot; SLOTS] {
        FromBytes::mut_from_bytes(self.segment.bytes_mut()).expect("a bucket is one segment")
    }

    #[inline(always)]
    fn position(&mut self, hash: usize, is_it: impl Fn(Target) -> bool) -> Option<usize> {
        let (slots, mut at) = (self.slots(), home(hash));
        while slots[at].0 != 0 {
            if slots[at].hash() == hash && is_it(slots[at].target()) {
                return Some(at);
            }
            at = (at + 1) % SLOTS;
        }
        None
    }

    #[inline]
    fn insert(&mut self, slot: Slot) {
        self.len += 1;
        assert!(self.len < SLOTS, "too many rows share one hash");
        let (slots, mut at) = (self.slots(), home(slot.hash()));
        while slots[at].0 != 0 {
            at = (at + 1) % SLOTS;
        }
        slots[at] = slot;
    }

    /// Closes the hole with later slots, so that no marker is needed.
    #[inline]
    fn remove(&mut self, mut hole: usize) {
        self.len -= 1;
        let (slots, mut at) = (self.slots(), (hole + 1) % SLOTS);
        while slots[at].0 != 0 {
            let displacement = at.wrapping_sub(home(slots[at].hash())) % SLOTS;
            if displacement >= at.wrapping_sub(hole) % SLOTS {
                (slots[hole], hole) = (slots[at], at);
            }
            at = (at + 1) % SLOTS;
        }
        slots[hole] = Slot::default();
    }

    fn into_slots(mut self, mut take: impl FnMut(Slot)) {
        self.slots().iter().filter(|slot| slot.0 != 0).for_each(|slot| take(*slot));
    }
}

pub(super) struct Index {
    budget: Arc<Budget>,
    buckets: Slab<Bucket>,
    /// For each shard, the bucket of each value of the low hash bits. Empty while it has no row.
    shards: Box<[Vec<u32>]>,
}

impl Index {
    pub fn new(budget: Arc<Budget>) -> Self {
        let shards =
            vec![Vec::new(); (budget.limit() / SHARD_BYTES).clamp(1, 1 << 12).next_power_of_two()];
        Self { budget, buckets: Slab::new(), shards: shards.into() }
    }

    /// The shard and hash of a row, and its bucket.
    #[inline(always)]
    fn locate(&self, row: RowKey) -> (usize, usize, Option<usize>) {
        let bits = mix(row.place ^ u64::from(row.state) << 20);
        let (shard, hash) =
            (bits as usize & (self.shards.len() - 1), (bits >> HASH_SHIFT).max(1) as usize);
        let buckets = &self.shards[shard];
        (shard, hash, buckets.get(hash & buckets.len().wrapping_sub(1)).map(|id| *id as usize))
    }

    #[inline(always)]
    pub fn find(&mut self, row: RowKey, is_row: impl Fn(Target) -> bool) -> Option<&mut Slot> {
        let (_, hash, id) = self.locate(row);
        let bucket = &mut self.buckets[id?];
        let at = bucket.position(hash, is_row)?;
        Some(&mut bucket.slots()[at])
    }

    /// Hints that the row will be looked up soon.
    #[inline]
    pub fn prefetch(&mut self, row: RowKey) {
        if let (_, hash, Some(id)) = self.locate(row) {
            crate::budget::prefetch(&self.buckets[id].slots()[home(hash)..]);
        }
    }

    /// Adds a row that the index does not hold.
    #[inline]
    pub fn insert(&mut self, row: RowKey, target: Target) {
        let (shard, hash, id) = self.locate(row);
        let id = id.unwrap_or_else(|| {
            let id = self.buckets.insert(Bucket::new(&self.budget, 0));
            self.shards[shard].push(id as u32);
            id
        });
        let mut slot = Slot((hash as u64) << HASH_SHIFT);
        slot.point_to(target);
        self.buckets[id].insert(slot);
        if self.buckets[id].len >= SPLIT_AT {
            self.split(shard, hash, id);
        }
    }

    #[inline]
    pub fn remove(&mut self, row: RowKey, target: Target) {
        let (shard, hash, id) = self.locate(row);
        let id = id.expect("the row is indexed");
        let bucket = &mut self.buckets[id];
        let at = bucket.position(hash, |held| held == target).expect("the row is indexed");
        bucket.remove(at);
        if bucket.len < JOIN_BELOW && bucket.len.is_multiple_of(64) {
            self.try_join(shard, hash, id);
        }
    }

    /// Gives the hashes that share their lowest `depth` bits with `hash` to one bucket.
    fn assign(&mut self, shard: usize, hash: usize, bucket: Bucket) {
        let step = 1 << bucket.depth;
        let id = self.buckets.insert(bucket) as u32;
        self.shards[shard].iter_mut().skip(hash % step).step_by(step).for_each(|held| *held = id);
    }

    #[cold]
    fn split(&mut self, shard: usize, hash: usize, id: usize) {
        let depth = self.buckets[id].depth;
        if depth == 64 - HASH_SHIFT {
            return;
        }
        if self.shards[shard].len() == 1 << depth {
            self.shards[shard].extend_from_within(..);
        }
        let mut halves = [(); 2].map(|()| Bucket::new(&self.budget, depth + 1));
        self.buckets.remove(id).into_slots(|slot| halves[slot.hash() >> depth & 1].insert(slot));
        for (bit, half) in halves.into_iter().enumerate() {
            self.assign(shard, hash & !(1 << depth) | bit << depth, half);
        }
    }

    #[cold]
    fn try_join(&mut self, shard: usize, hash: usize, id: usize) {
        let Some(depth) = self.buckets[id].depth.checked_sub(1) else { return };
        let twin = self.shards[shard][(hash ^ 1 << depth) % self.shards[shard].len()] as usize;
        if self.buckets[twin].depth == depth + 1 && self.buckets[twin].len < JOIN_BELOW {
            let mut joined = Bucket { depth, ..self.buckets.remove(id) };
            self.buckets.remove(twin).into_slots(|slot| joined.insert(slot));
            self.assign(shard, hash, joined);
        }
    }
}
