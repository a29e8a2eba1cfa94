//! The layout of a record in a segment: a header, the row key, then a body that is one cell or a
//! leaf. Records never leave the process, so their layout is not part of the format.

use super::leaf::Leaf;
use crate::encoding::{set_u32, u32_at};
use crate::row::{Cell, Place, RowKey};

/// The record holds changes that no run has.
pub(super) const DIRTY: u8 = 1;
/// The record was replaced while it was mutable.
pub(super) const DEAD: u8 = 2;
pub(super) const LEAF: u8 = 4;
/// The leaf knows every cell in its range.
pub(super) const COMPLETE: u8 = 8;
/// The row was cleared in this epoch, so the flush must hide all older cells.
pub(super) const CLEARED: u8 = 16;
/// The row was born in this epoch after a proven miss, so it can vanish without a trace.
pub(super) const FRESH: u8 = 32;

pub(super) const ALIGNMENT: usize = 8;
const SIZE_AT: usize = 8;
const KEY_LEN_AT: usize = 12;
const STATE_AT: usize = 16;
pub(super) const FLAGS_AT: usize = 18;
const HEADER_BYTES: usize = 19;

/// Exactly the bytes of one record.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a>(pub &'a [u8]);

impl<'a> Record<'a> {
    /// The record with which `bytes` start.
    #[inline(always)]
    pub fn at(bytes: &'a [u8]) -> Self {
        Self(&bytes[..u32_at(bytes, SIZE_AT) as usize])
    }

    /// The records that fill `bytes`, with their offsets.
    pub fn all(bytes: &'a [u8]) -> impl Iterator<Item = (usize, Self)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let offset = next;
            let record = (offset < bytes.len()).then(|| Self::at(&bytes[offset..]))?;
            next += record.0.len();
            Some((offset, record))
        })
    }

    #[inline(always)]
    pub(super) fn size_for(row: RowKey, body_len: usize) -> usize {
        (HEADER_BYTES + row.key.len() + body_len).next_multiple_of(ALIGNMENT)
    }

    /// Starts a record that fills `bytes`, and returns its body.
    #[inline(always)]
    pub(super) fn start<'b>(bytes: &'b mut [u8], row: RowKey, flags: u8) -> &'b mut [u8] {
        let size = bytes.len();
        let (header, rest) = bytes.split_at_mut(HEADER_BYTES);
        header[..SIZE_AT].copy_from_slice(&row.place.to_le_bytes());
        set_u32(header, SIZE_AT, size);
        set_u32(header, KEY_LEN_AT, row.key.len());
        header[STATE_AT..FLAGS_AT].copy_from_slice(&row.state.to_le_bytes());
        header[FLAGS_AT] = flags;
        let (key, body) = rest.split_at_mut(row.key.len());
        key.copy_from_slice(row.key);
        body
    }

    /// The flags and the body of the record with which `bytes` start.
    #[inline(always)]
    pub(super) fn edit(bytes: &mut [u8]) -> (&mut u8, &mut [u8]) {
        let (size, key_len) = (u32_at(bytes, SIZE_AT), u32_at(bytes, KEY_LEN_AT));
        let (head, body) = bytes[..size as usize].split_at_mut(HEADER_BYTES + key_len as usize);
        (&mut head[FLAGS_AT], body)
    }

    #[inline(always)]
    pub fn row(self) -> RowKey<'a> {
        let header: &[u8; HEADER_BYTES] = self.0.first_chunk().expect("a record has a header");
        RowKey {
            state: u16::from_le_bytes([header[STATE_AT], header[STATE_AT + 1]]),
            place: Place::from_le_bytes(*header.first_chunk().expect("a header has a place")),
            key: &self.0[HEADER_BYTES..][..u32_at(header, KEY_LEN_AT) as usize],
        }
    }

    #[inline(always)]
    pub(super) fn flags(self) -> u8 {
        self.0[FLAGS_AT]
    }

    #[inline(always)]
    pub(super) fn has(self, flag: u8) -> bool {
        self.flags() & flag != 0
    }

    #[inline(always)]
    pub(super) fn body(self) -> &'a [u8] {
        &self.0[HEADER_BYTES + u32_at(self.0, KEY_LEN_AT) as usize..]
    }

    #[inline(always)]
    pub(super) fn leaf(self) -> Leaf<'a> {
        Leaf::new(self.body())
    }

    /// Whether the flush of the record's epoch must write it.
    #[inline(always)]
    pub fn needs_flush(self) -> bool {
        self.flags() & (DIRTY | DEAD) == DIRTY
    }

    pub fn clears_row(self) -> bool {
        self.has(CLEARED)
    }

    /// Orders the records of one row.
    pub fn fence(self) -> &'a [u8] {
        if self.has(LEAF) { self.leaf().fence } else { &[] }
    }

    /// Visits the cells that changed in the record's epoch, in order.
    #[inline(always)]
    pub fn try_for_each_change<E>(
        self,
        mut visit: impl FnMut(Cell<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.has(LEAF) {
            return visit(Cell::read(self.body()));
        }
        self.leaf().changed().try_for_each(|cell| visit(Cell::read(cell)))
    }

    pub fn any_cell(self, test: impl Fn(&Cell) -> bool) -> bool {
        if self.has(LEAF) {
            self.leaf().entries(0).any(|entry| test(&entry.cell))
        } else {
            test(&Cell::read(self.body()))
        }
    }

    pub fn is_value(self) -> bool {
        !self.has(LEAF)
    }
}
