//! Gets memory back, a page at a time: from garbage among the changes, by eviction, and by dropping
//! rows that should not stay.

use super::Table;
use super::index::{Slot, Target};
use super::log::{Address, Area};
use super::record::{DEAD, Record};

/// Rows on probation go first once they hold more than one part in this many of the clean pages.
const PROBATION_PARTS: usize = 8;
/// The slots of a page's records lie all over the index, so they are fetched this far ahead.
const LOOK_AHEAD: usize = 8;

impl Table {
    /// The slot that points to a record, with the row's directory. `None` if it was replaced.
    #[inline]
    fn owner(&mut self, record: Record, address: Address) -> Option<(&mut Slot, Option<usize>)> {
        let (row, directories) = (record.row(), &self.directories);
        let slot = self.index.find(row, |target| match target {
            Target::Record(held) => held == address,
            Target::Directory(id) => {
                let held = directories[id].row();
                (held.state, held.place, held.key) == (row.state, row.place, row.key)
            }
        })?;
        let Target::Directory(id) = slot.target() else { return Some((slot, None)) };
        let leaf = self.directories[id].range_of(record.fence()).1.as_mut()?;
        (leaf.address() == address).then_some((leaf, Some(id)))
    }

    fn forget(&mut self, record: Record, address: Address, directory: Option<usize>) {
        match directory {
            None => self.index.remove(record.row(), Target::Record(address)),
            Some(id) => {
                if self.change_directory(id, |directory| directory.forget(record.fence())) {
                    self.remove_directory(record.row(), id);
                }
            }
        }
    }

    /// Frees a page. Its live records move to `area` if they are to be kept.
    fn recycle(&mut self, id: usize, area: Area, keep: fn(Slot) -> bool) {
        self.revision += 1;
        self.log.retire(id);
        let page = self.log.share(id);
        let mut ahead = Record::all(page.records()).filter(|(_, record)| !record.has(DEAD));
        ahead.by_ref().take(LOOK_AHEAD).for_each(|(_, record)| self.index.prefetch(record.row()));
        for (offset, record) in Record::all(page.records()).filter(|(_, it)| !it.has(DEAD)) {
            if let Some((_, later)) = ahead.next() {
                self.index.prefetch(later.row());
            }
            let address = Address::new(id, offset);
            let Some((slot, directory)) = self.owner(record, address) else { continue };
            if keep(*slot) {
                let (moved, bytes) = self.log.append(area, record.0.len(), record.is_value());
                bytes.copy_from_slice(record.0);
                let (slot, _) = self.owner(record, address).expect("the record is still live");
                let referenced = slot.is_referenced() && area == Area::Mutable;
                slot.point_to(Target::Record(moved));
                slot.set_referenced(referenced);
            } else {
                self.forget(record, address, directory);
            }
        }
        self.log.remove(id);
    }

    /// Two half-dead pages for each page opened keep the garbage in check.
    pub(super) fn compact_mutable(&mut self) {
        for _ in 0..2 {
            let Some(id) = self.log.next_sparse() else { return };
            self.recycle(id, Area::Mutable, |_| true);
        }
    }

    fn victim(&self) -> Option<(u64, usize)> {
        let probation = self.log.bytes(Area::Probation);
        if probation * PROBATION_PARTS > probation + self.log.bytes(Area::Kept) {
            self.log.oldest(Area::Probation, 0)
        } else {
            self.log.oldest(Area::Kept, 0)
        }
    }

    /// The age of the oldest page that could be evicted.
    pub fn oldest_clean_tick(&self) -> Option<u64> {
        self.log.oldest_clean(0).map(|(tick, _)| tick)
    }

    /// Recycles one clean page, and keeps the rows that were read since they came.
    pub fn evict(&mut self) -> bool {
        self.victim().map(|(_, id)| self.recycle(id, Area::Kept, Slot::is_referenced)).is_some()
    }

    /// Drops the unwanted records of the oldest clean page that is not older than `tick`.
    /// Returns the tick to go on from.
    pub fn purge(&mut self, tick: u64, unwanted: impl Fn(Record) -> bool) -> Option<u64> {
        let (tick, id) = self.log.oldest_clean(tick)?;
        let mut doomed = Vec::new();
        let mut copies = Vec::new();
        for (offset, record) in Record::all(self.log.page(id)?.records()) {
            if !record.has(DEAD) && unwanted(record) {
                doomed.push(Address::new(id, offset));
                copies.extend_from_slice(record.0);
            }
        }
        for (address, (_, record)) in doomed.into_iter().zip(Record::all(&copies)) {
            if let Some((_, directory)) = self.owner(record, address) {
                self.revision += 1;
                self.forget(record, address, directory);
                self.log.release(address);
            }
        }
        Some(tick + 1)
    }
}
