//! A leaf: the sorted cells of one key range of a row, as a slotted page.
//!
//! The range starts at the leaf's fence and ends at the next leaf's. Slots grow from the front and
//! cells from the back; the space of a replaced cell is won back when the leaf is rebuilt.

use crate::encoding::{Decoder, set_u32, u32_at};
use crate::row::Cell;

/// The cell changed in the leaf's epoch.
pub(super) const CHANGED: u32 = 1 << 31;
/// The cell was born in the leaf's epoch with nothing beneath it, so it needs no tombstone.
pub(super) const NEWBORN: u32 = 1 << 30;
/// Lets a scan pass tombstones without touching them.
const TOMBSTONE: u32 = 1 << 29;
const OFFSET_MASK: u32 = TOMBSTONE - 1;

const COUNT_AT: usize = 0;
const CELLS_AT: usize = 4;
const FENCE_LEN_AT: usize = 8;
const HEADER_BYTES: usize = 12;
const SLOT_BYTES: usize = 4;

/// A cell with its marks.
#[derive(Clone, Copy)]
pub(super) struct Marked<'a> {
    pub cell: Cell<'a>,
    pub marks: u32,
}

impl Marked<'_> {
    /// The space that the cell takes in a leaf.
    #[inline]
    pub fn size(&self) -> usize {
        SLOT_BYTES + self.cell.encoded_len()
    }

    #[inline]
    fn slot(&self, offset: usize) -> usize {
        let tombstone = if self.cell.is_tombstone() { TOMBSTONE } else { 0 };
        offset | (self.marks | tombstone) as usize
    }
}

#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    body: &'a [u8],
    slots: &'a [[u8; SLOT_BYTES]],
    pub fence: &'a [u8],
}

impl<'a> Leaf<'a> {
    #[inline]
    pub fn new(body: &'a [u8]) -> Self {
        let (fence, rest) = body[HEADER_BYTES..].split_at(u32_at(body, FENCE_LEN_AT) as usize);
        Self { body, slots: &rest.as_chunks().0[..u32_at(body, COUNT_AT) as usize], fence }
    }

    /// The length of a body with room for cells of `cell_bytes` in all.
    pub fn body_len(fence: &[u8], cell_bytes: usize) -> usize {
        HEADER_BYTES + fence.len() + cell_bytes
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// The space that slots and cells take, replaced cells included.
    pub fn used_bytes(&self) -> usize {
        self.body.len() - u32_at(self.body, CELLS_AT) as usize + self.len() * SLOT_BYTES
    }

    #[inline]
    fn bytes_at(&self, slot: [u8; SLOT_BYTES]) -> &'a [u8] {
        &self.body[(u32::from_le_bytes(slot) & OFFSET_MASK) as usize..]
    }

    #[inline]
    fn key_at(&self, slot: [u8; SLOT_BYTES]) -> &'a [u8] {
        Decoder(self.bytes_at(slot)).bytes().expect("a cell in memory is well formed")
    }

    #[inline]
    pub fn entry(&self, index: usize) -> Marked<'a> {
        let slot = self.slots[index];
        let marks = u32::from_le_bytes(slot) & (CHANGED | NEWBORN);
        Marked { cell: Cell::read(self.bytes_at(slot)), marks }
    }

    pub fn entries(self, from: usize) -> impl Iterator<Item = Marked<'a>> {
        (from..self.len()).map(move |index| self.entry(index))
    }

    /// The encoded cells whose slots have the `wanted` bits under `mask`.
    #[inline]
    fn select(self, from: usize, mask: u32, wanted: u32) -> impl Iterator<Item = &'a [u8]> {
        let chosen = move |slot: &&[u8; SLOT_BYTES]| u32::from_le_bytes(**slot) & mask == wanted;
        self.slots[from..].iter().filter(chosen).map(move |slot| self.bytes_at(*slot))
    }

    #[inline]
    pub fn changed(self) -> impl Iterator<Item = &'a [u8]> {
        self.select(0, CHANGED, CHANGED)
    }

    /// The cells that are not tombstones. They are left encoded, so that the caller's loop decodes
    /// them in registers.
    #[inline]
    pub fn values(self, from: usize) -> impl Iterator<Item = &'a [u8]> {
        self.select(from, TOMBSTONE, 0)
    }

    /// The index of the cell with `key`, or where it would go.
    #[inline]
    pub fn search(&self, key: &[u8]) -> Result<usize, usize> {
        // Lists and most maps grow at the end.
        let Some((last, rest)) = self.slots.split_last() else { return Err(0) };
        match self.key_at(*last).cmp(key) {
            std::cmp::Ordering::Less => Err(self.len()),
            std::cmp::Ordering::Equal => Ok(rest.len()),
            std::cmp::Ordering::Greater => {
                rest.binary_search_by(|slot| self.key_at(*slot).cmp(key))
            }
        }
    }

    /// The index of the first cell at or after `key`.
    #[inline]
    pub fn lower_bound(&self, key: &[u8]) -> usize {
        if key <= self.fence { 0 } else { self.search(key).unwrap_or_else(|index| index) }
    }
}

/// A leaf in a mutable segment.
pub(super) struct LeafMut<'a>(pub &'a mut [u8]);

impl<'a> LeafMut<'a> {
    /// Fills `body`, which must be long enough, with sorted cells.
    pub fn build(body: &'a mut [u8], fence: &[u8], entries: &[Marked]) {
        set_u32(body, COUNT_AT, entries.len());
        set_u32(body, FENCE_LEN_AT, fence.len());
        body[HEADER_BYTES..][..fence.len()].copy_from_slice(fence);
        let mut cells_at = body.len();
        // Backwards, so that a scan reads forwards.
        for (index, entry) in entries.iter().enumerate().rev() {
            cells_at -= entry.cell.encoded_len();
            entry.cell.write(&mut body[cells_at..]);
            set_u32(body, HEADER_BYTES + fence.len() + index * SLOT_BYTES, entry.slot(cells_at));
        }
        set_u32(body, CELLS_AT, cells_at);
    }

    #[inline]
    fn slot_at(&self, index: usize) -> usize {
        HEADER_BYTES + u32_at(self.0, FENCE_LEN_AT) as usize + index * SLOT_BYTES
    }

    /// Replaces or inserts a cell at the result of a search. Returns false if it does not fit.
    #[inline]
    pub fn try_put(&mut self, position: Result<usize, usize>, entry: &Marked) -> bool {
        let count = u32_at(self.0, COUNT_AT) as usize;
        let len = entry.cell.encoded_len();
        let (Ok(index) | Err(index)) = position;
        let slot_at = self.slot_at(index);
        if position.is_ok() {
            let offset = (u32_at(self.0, slot_at) & OFFSET_MASK) as usize;
            if len <= Cell::read(&self.0[offset..]).encoded_len() {
                entry.cell.write(&mut self.0[offset..]);
                set_u32(self.0, slot_at, entry.slot(offset));
                return true;
            }
        }
        let slots_end = self.slot_at(count + usize::from(position.is_err()));
        let Some(offset) = (u32_at(self.0, CELLS_AT) as usize).checked_sub(len) else {
            return false;
        };
        if offset < slots_end || offset > OFFSET_MASK as usize {
            return false;
        }
        if position.is_err() {
            if index < count {
                self.0.copy_within(slot_at..slots_end - SLOT_BYTES, slot_at + SLOT_BYTES);
            }
            set_u32(self.0, COUNT_AT, count + 1);
        }
        entry.cell.write(&mut self.0[offset..]);
        set_u32(self.0, slot_at, entry.slot(offset));
        set_u32(self.0, CELLS_AT, offset);
        true
    }

    pub fn remove(&mut self, index: usize) {
        let count = u32_at(self.0, COUNT_AT) as usize;
        if count == 1 {
            return self.clear();
        }
        let (from, to) = (self.slot_at(index + 1)..self.slot_at(count), self.slot_at(index));
        self.0.copy_within(from, to);
        set_u32(self.0, COUNT_AT, count - 1);
    }

    pub fn clear(&mut self) {
        let len = self.0.len();
        set_u32(self.0, COUNT_AT, 0);
        set_u32(self.0, CELLS_AT, len);
    }
}
