//! The hash index from a row to its record or directory. It is sharded so that no resize is long.

use super::log::{ADDRESS_BITS, Address};
use crate::row::{RowKey, mix};
use hashbrown::HashTable;

const SHARD_BITS: u32 = 6;
const REFERENCED: u64 = 1 << ADDRESS_BITS;
const DIRECTORY: u64 = REFERENCED << 1;
const HASH_SHIFT: u32 = ADDRESS_BITS + 2;

/// What a slot points to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Record(Address),
    Directory(usize),
}

/// A target, whether it was read since it was written, and enough hash to move it in a resize.
#[derive(Clone, Copy)]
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

    #[inline]
    fn table_hash(&self) -> u64 {
        (self.0 >> HASH_SHIFT).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline]
    fn shares_hash(self, other: Self) -> bool {
        (self.0 ^ other.0) >> HASH_SHIFT == 0
    }
}

pub(super) struct Index {
    shards: Box<[HashTable<Slot>; 1 << SHARD_BITS]>,
}

/// The shard of a row, and a slot with its hash.
#[inline]
fn locate(row: RowKey) -> (usize, Slot) {
    let hash = mix(row.place ^ u64::from(row.state) << 20);
    (hash as usize & ((1 << SHARD_BITS) - 1), Slot(hash >> HASH_SHIFT << HASH_SHIFT))
}

impl Index {
    pub fn new() -> Self {
        Self { shards: Box::new(std::array::from_fn(|_| HashTable::new())) }
    }

    #[inline]
    pub fn find(&mut self, row: RowKey, is_row: impl Fn(Target) -> bool) -> Option<&mut Slot> {
        let (shard, probe) = locate(row);
        self.shards[shard]
            .find_mut(probe.table_hash(), |slot| slot.shares_hash(probe) && is_row(slot.target()))
    }

    /// Adds a row that the index does not hold.
    #[inline]
    pub fn insert(&mut self, row: RowKey, target: Target) {
        let (shard, mut slot) = locate(row);
        slot.point_to(target);
        self.shards[shard].insert_unique(slot.table_hash(), slot, Slot::table_hash);
    }

    #[inline]
    pub fn remove(&mut self, row: RowKey, target: Target) {
        let (shard, probe) = locate(row);
        let entry = self.shards[shard].find_entry(probe.table_hash(), |s| s.target() == target);
        entry.ok().expect("the row is indexed").remove();
    }

    /// Shrinks one shard that is mostly empty, if there is one.
    pub fn shrink(&mut self) {
        let is_loose =
            |shard: &&mut HashTable<Slot>| shard.allocation_size() > 48 * shard.len() + 512;
        if let Some(shard) = self.shards.iter_mut().find(is_loose) {
            shard.shrink_to(shard.len() * 3 / 2, Slot::table_hash);
        }
    }

    pub fn bytes(&self) -> usize {
        self.shards.iter().map(HashTable::allocation_size).sum()
    }
}
