//! A state whose rows and cells are named by numbers. Row `n` lies in key group `n % 128`.

use thalweg_engine::{Cursor, Detail, Parts, Result, Row, ScanLimit, StateId, Store};

use crate::rig::{ALL, find_counter};

#[derive(Clone, Copy)]
pub struct State<'a> {
    pub store: &'a Store,
    pub id: StateId,
}

impl State<'_> {
    pub fn at<T>(&self, row: u64, call: impl FnOnce(&Store, Row) -> Result<T>) -> Result<T> {
        let (state, key_group, key) = (self.id, (row % 128) as u16, &row.to_be_bytes());
        call(self.store, Row { state, key_group, key })
    }

    pub fn counter(&self, name: &str) -> u64 {
        find_counter(self.store.state_counters(self.id), name)
    }

    pub fn put(&self, row: u64, value: &[u8]) {
        self.at(row, |store, row| store.put(row, value)).unwrap();
    }

    pub fn try_get(&self, row: u64) -> Result<Option<Vec<u8>>> {
        let mut out = Vec::new();
        Ok(self.at(row, |store, row| store.get(row, &mut out))?.then_some(out))
    }

    pub fn get(&self, row: u64) -> Option<Vec<u8>> {
        self.try_get(row).unwrap()
    }

    /// Gives each row the [`noise`] of its number.
    pub fn fill(&self, rows: impl IntoIterator<Item = u64>, value_bytes: usize) {
        rows.into_iter().for_each(|row| self.put(row, &noise(row, value_bytes)));
    }

    pub fn assert_filled(&self, rows: impl IntoIterator<Item = u64>, value_bytes: usize) {
        for row in rows {
            assert!(self.get(row) == Some(noise(row, value_bytes)), "row {row} is wrong");
        }
    }

    pub fn clear(&self, row: u64) {
        self.at(row, Store::clear).unwrap();
    }

    pub fn put_cell(&self, row: u64, cell: u64, value: &[u8]) {
        self.at(row, |store, row| store.put_cell(row, &cell.to_be_bytes(), value)).unwrap();
    }

    pub fn get_cell(&self, row: u64, cell: u64) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        let found = self.at(row, |store, row| store.get_cell(row, &cell.to_be_bytes(), &mut out));
        found.unwrap().then_some(out)
    }

    pub fn remove_cell(&self, row: u64, cell: u64) {
        self.at(row, |store, row| store.remove_cell(row, &cell.to_be_bytes())).unwrap();
    }

    pub fn is_empty(&self, row: u64) -> bool {
        self.at(row, Store::is_empty).unwrap()
    }

    pub fn append(&self, row: u64, element: &[u8]) {
        self.at(row, |store, row| store.append(row, [element])).unwrap();
    }

    /// The keys of up to `most` cells from the start of a row.
    pub fn first_keys(&self, row: u64, most: usize) -> Vec<u64> {
        let (mut out, limit) = (Vec::new(), ScanLimit { cells: most, bytes: usize::MAX });
        self.at(row, |store, row| store.scan(row, None, limit, Parts::Keys, &mut out)).unwrap();
        let keys = out.chunks(12).map(|framed| framed[4..].try_into().unwrap());
        keys.map(u64::from_be_bytes).collect()
    }

    pub fn cells(&self, row: u64) -> Cursor {
        self.at(row, Store::view_row).unwrap().cursor(self.id, ALL, Detail::Cells)
    }

    pub fn rows(&self) -> Cursor {
        self.store.view(self.id).unwrap().cursor(self.id, ALL, Detail::Rows)
    }

    /// Returns whether the head changed.
    pub fn add_timer(&self, time: u64, key: u64) -> bool {
        self.on_timer(time, key, Store::add_timer)
    }

    pub fn remove_timer(&self, time: u64, key: u64) -> bool {
        self.on_timer(time, key, Store::remove_timer)
    }

    /// Removes the head, and returns its time and key.
    pub fn fire(&self) -> Option<(u64, u64)> {
        let mut element = Vec::new();
        self.store.peek_timer(self.id, &mut element).unwrap()?;
        assert!(self.store.poll_timer(self.id).unwrap());
        let both = u128::from_be_bytes(element.try_into().unwrap());
        Some(((both >> 64) as u64, both as u64))
    }

    fn on_timer(&self, time: u64, key: u64, call: fn(&Store, Row) -> Result<bool>) -> bool {
        let element = (u128::from(time) << 64 | u128::from(key)).to_be_bytes();
        self.at(key, |store, row| call(store, Row { key: &element, ..row })).unwrap()
    }
}

/// Bytes that do not compress.
pub fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// A value under Flink's TTL.
pub fn stamped(time: i64, value: &[u8]) -> Vec<u8> {
    [&time.to_be_bytes(), value].concat()
}

pub fn values(mut cursor: Cursor) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| cursor.next().unwrap().map(|entry| entry.value.to_vec())).collect()
}

pub fn count(mut cursor: Cursor) -> usize {
    std::iter::from_fn(|| cursor.next().unwrap().map(drop)).count()
}
