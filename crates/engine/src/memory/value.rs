//! Rows of one cell, which need no leaf.

use super::index::Target;
use super::log::{Address, Area, Log};
use super::record::{DIRTY, FRESH, Record};
use super::{Known, Table, find};
use crate::row::{Cell, RowKey};

#[inline]
fn append(log: &mut Log, area: Area, row: RowKey, cell: &Cell, flags: u8, slack: usize) -> Address {
    let (address, bytes) =
        log.append(area, Record::size_for(row, cell.encoded_len() + slack), true);
    cell.write(Record::start(bytes, row, flags));
    address
}

impl Table {
    #[inline]
    pub fn value(&mut self, row: RowKey) -> Known<'_> {
        let slot = find(&mut self.index, &self.log, &self.directories, row)?;
        slot.set_referenced(true);
        Some(Cell::read(self.log.record(slot.address()).body()))
    }

    /// Writes a value or a tombstone. `runs_lack_row` must be true only if that is proven.
    #[inline]
    pub fn put_value(&mut self, row: RowKey, cell: &Cell, runs_lack_row: impl FnOnce() -> bool) {
        self.revision += 1;
        let Some(slot) = find(&mut self.index, &self.log, &self.directories, row) else {
            let fresh = if runs_lack_row() { FRESH } else { 0 };
            if fresh == 0 || !cell.is_tombstone() {
                let address = append(&mut self.log, Area::Mutable, row, cell, DIRTY | fresh, 0);
                self.index.insert(row, Target::Record(address));
            }
            return;
        };
        let old = slot.address();
        let (mut flags, mut slack) = (DIRTY, 0);
        if let Some((old_flags, body)) = self.log.edit(old) {
            if cell.is_tombstone() && *old_flags & FRESH != 0 {
                self.index.remove(row, Target::Record(old));
                return self.log.release(old);
            }
            let len = cell.encoded_len();
            if len <= body.len() && body.len() <= 2 * len + 64 {
                slot.set_referenced(false);
                return cell.write(body);
            }
            flags = *old_flags;
            // A value that grew is likely to grow again.
            slack = if len > body.len() { (len / 4).min(4096) } else { 0 };
        } else if Cell::read(self.log.record(old).body()).is_tombstone() {
            if cell.is_tombstone() {
                return;
            }
            // A tombstone that still awaits its flush proves nothing about the runs.
            flags |= if self.log.is_clean(old) { FRESH } else { 0 };
        }
        self.log.release(old);
        slot.point_to(Target::Record(append(
            &mut self.log,
            Area::Mutable,
            row,
            cell,
            flags,
            slack,
        )));
        slot.set_referenced(false);
    }

    /// Keeps what the runs say of a row that the table does not hold.
    pub fn cache_value(&mut self, row: RowKey, cell: &Cell) {
        self.revision += 1;
        let address = append(&mut self.log, Area::Probation, row, cell, 0, 0);
        self.index.insert(row, Target::Record(address));
    }
}
