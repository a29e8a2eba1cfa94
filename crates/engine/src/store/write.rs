//! Writes. They are blind: none reads a file. One that is refused changes nothing.

use super::Store;
use super::core::{Core, State};
use crate::row::chunk::{self, Packer};
use crate::row::{Cell, NEVER, RowKey};
use crate::{MAX_KEY_BYTES, MAX_VALUE_BYTES, Result, Row, Shape};
use smallvec::SmallVec;

impl Core {
    /// Checks and counts a value, and gives it its expiry.
    #[inline]
    fn cell<'a>(&self, state: &mut State, key: &'a [u8], value: &'a [u8]) -> Result<Cell<'a>> {
        state.limit("map key", key.len(), MAX_KEY_BYTES)?;
        state.limit("value", value.len(), MAX_VALUE_BYTES)?;
        state.figures.writes += 1;
        state.figures.written_bytes += value.len() as u64;
        state.figures.written_key_bytes += key.len() as u64;
        let expiry = state
            .options
            .lifetime_millis
            .map_or(NEVER, |life| self.lifetimes.now().saturating_add(life));
        Ok(Cell::value(key, value, expiry))
    }
}

impl Store {
    /// Sets a value row.
    #[inline]
    pub fn put(&self, row: Row, value: &[u8]) -> Result<()> {
        let key = RowKey::from(row);
        let mut inner = self.core.lock_for(row, &[Shape::Value])?;
        let (table, state) = inner.parts(key);
        let cell = self.core.cell(state, &[], value)?;
        // A value that was not read first is seldom cleared soon, so the filters are not asked.
        table.put_value(key, &cell, || state.is_known_to_lack(key));
        self.core.after_write(inner)
    }

    /// Removes a row, whatever its size.
    #[inline]
    pub fn clear(&self, row: Row) -> Result<()> {
        let key = RowKey::from(row);
        let mut inner = self.core.lock_for(row, &[Shape::Value, Shape::Map, Shape::List])?;
        let (table, state) = inner.parts(key);
        state.figures.writes += 1;
        if state.shape == Shape::Value {
            table.put_value(key, &Cell::tombstone(&[]), || state.seems_to_lack(key));
        } else {
            table.clear_cells(key, false, || state.seems_to_lack(key));
        }
        self.core.after_write(inner)
    }

    /// Sets a cell of a map.
    #[inline]
    pub fn put_cell(&self, row: Row, cell: &[u8], value: &[u8]) -> Result<()> {
        let key = RowKey::from(row);
        let mut inner = self.core.lock_for(row, &[Shape::Map])?;
        let (table, state) = inner.parts(key);
        let cell = self.core.cell(state, cell, value)?;
        table.put_cell(key, cell, || state.options.keep_whole_maps && state.seems_to_lack(key));
        self.core.after_write(inner)
    }

    /// Removes a cell of a map.
    #[inline]
    pub fn remove_cell(&self, row: Row, cell: &[u8]) -> Result<()> {
        let key = RowKey::from(row);
        let mut inner = self.core.lock_for(row, &[Shape::Map])?;
        let (table, state) = inner.parts(key);
        state.limit("map key", cell.len(), MAX_KEY_BYTES)?;
        state.figures.writes += 1;
        table.put_cell(key, Cell::tombstone(cell), || state.seems_to_lack(key));
        self.core.after_write(inner)
    }

    /// Adds elements at the end of a list.
    #[inline]
    pub fn append<'a>(&self, row: Row, elements: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        self.write_list(row, false, &elements.into_iter().collect::<SmallVec<[_; 8]>>())
    }

    /// Makes `elements` the whole list.
    #[inline]
    pub fn replace<'a>(
        &self,
        row: Row,
        elements: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<()> {
        self.write_list(row, true, &elements.into_iter().collect::<SmallVec<[_; 8]>>())
    }

    fn write_list(&self, row: Row, replaces: bool, elements: &[&[u8]]) -> Result<()> {
        let key = RowKey::from(row);
        let mut inner = self.core.lock_for(row, &[Shape::List])?;
        let (table, state) = inner.parts(key);
        elements
            .iter()
            .try_for_each(|element| state.limit("list element", element.len(), MAX_VALUE_BYTES))?;
        if replaces {
            table.clear_cells(key, !elements.is_empty(), || state.seems_to_lack(key));
        }
        let (mut rest, mut packer) = (elements, Packer::default());
        while !rest.is_empty() {
            // Many elements may be more than the budget, so room is made between them.
            if rest.len() < elements.len() && inner.table.grew() {
                self.core.after_write(inner)?;
                inner = self.core.lock()?;
            }
            let packed;
            (packed, rest) = rest.split_at(chunk::count_fitting(rest));
            let (cell_key, value) = packer.pack(inner.next_sequence, packed);
            inner.next_sequence += 1;
            let (table, state) = inner.parts(key);
            let cell = self.core.cell(state, cell_key, value)?;
            // Each element counts, or the tuner would take chunks for large values.
            state.figures.writes += packed.len() as u64 - 1;
            table.put_cell(key, cell, || state.seems_to_lack(key));
        }
        self.core.after_write(inner)
    }
}
