//! One structure that is both write buffer and cache: a log of records under a hash index.
//!
//! What the table says of a row is always the newest truth; what it does not know is in the runs.
//! Its owner holds the store's lock for every call, so nothing here waits or does I/O.

mod cells;
mod directory;
mod index;
mod leaf;
mod log;
mod rebuild;
mod reclaim;
mod record;
mod scan;
mod value;

use crate::Geometry;
use crate::budget::{Budget, Charge, Purpose};
use crate::row::{Cell, RowKey};
use directory::Directory;
pub(crate) use directory::Fence;
use index::{Index, Slot, Target};
pub(crate) use log::SharedPage;
use log::{Area, Log};
pub(crate) use record::Record;
pub(crate) use scan::{Filling, Hole};
use slab::Slab;
use std::sync::Arc;

/// The answer of memory to a point read: a cell, perhaps a tombstone, or nothing known.
pub(crate) type Known<'a> = Option<Cell<'a>>;

pub(crate) struct Table {
    log: Log,
    index: Index,
    directories: Slab<Directory>,
    directory_bytes: usize,
    /// A copy of the leaf that is being rebuilt.
    scratch: Vec<u8>,
    geometry: Geometry,
    overhead: Charge,
    /// Rises with every change, so that a reader who let go of the lock can tell if there was one.
    pub revision: u64,
}

/// The slot of a row. A free function, so that callers can borrow the table's fields apart.
#[inline(always)]
fn find<'a>(
    index: &'a mut Index,
    log: &Log,
    directories: &Slab<Directory>,
    row: RowKey,
) -> Option<&'a mut Slot> {
    index.find(row, |target| {
        let held = match target {
            Target::Record(address) => log.record(address).row(),
            Target::Directory(id) => directories[id].row(),
        };
        held.place == row.place && held.state == row.state && held.key == row.key
    })
}

impl Table {
    pub fn new(budget: &Arc<Budget>, geometry: Geometry) -> Self {
        Self {
            log: Log::new(budget.clone()),
            index: Index::new(budget.clone()),
            directories: Slab::new(),
            directory_bytes: 0,
            scratch: Vec::new(),
            geometry,
            overhead: budget.charge(Purpose::Index, 0),
            revision: 0,
        }
    }

    /// Whether the table knows anything of the row.
    #[inline]
    pub fn holds(&mut self, row: RowKey) -> bool {
        find(&mut self.index, &self.log, &self.directories, row).is_some()
    }

    /// The epoch that takes changes.
    pub fn epoch(&self) -> u64 {
        self.log.epoch
    }

    pub fn flushed_epoch(&self) -> u64 {
        self.log.flushed_epoch
    }

    /// Whether the table took memory since it last settled.
    #[inline]
    pub fn grew(&self) -> bool {
        self.log.grew
    }

    /// Wins back garbage among the changes and brings the charge for directories up to date.
    pub fn settle(&mut self) {
        self.compact_mutable();
        self.settle_directories();
        self.log.grew = false;
    }

    pub fn settle_directories(&mut self) {
        self.overhead.resize(self.directory_bytes);
    }

    pub fn freeze(&mut self) {
        self.revision += 1;
        self.log.freeze();
    }

    pub fn share_oldest_frozen(&mut self) -> Vec<SharedPage> {
        self.log.share_oldest_frozen()
    }

    /// Notes that the runs now hold the oldest frozen epoch.
    pub fn mark_flushed(&mut self) {
        self.log.mark_flushed();
    }

    pub fn mutable_bytes(&self) -> usize {
        self.log.bytes(Area::Mutable)
    }

    pub fn frozen_bytes(&self) -> usize {
        self.log.frozen_bytes()
    }

    pub fn clean_values(&self) -> u64 {
        self.log.clean_values
    }

    /// Copies of the chosen records that await a flush, one buffer per epoch, oldest first.
    /// `None` if they take more than `room` bytes.
    pub fn copy_unflushed(
        &self,
        mut room: usize,
        chosen: impl Fn(RowKey) -> bool,
    ) -> Option<Vec<Vec<u8>>> {
        let mut copy = |pages: &mut dyn Iterator<Item = &log::Page>| {
            let mut copies = Vec::new();
            for (_, record) in pages.flat_map(|page| Record::all(page.records())) {
                if record.needs_flush() && chosen(record.row()) {
                    room = room.checked_sub(record.0.len())?;
                    copies.extend_from_slice(record.0);
                }
            }
            Some(copies)
        };
        self.log.unflushed().map(|mut pages| copy(&mut pages)).collect()
    }
}
