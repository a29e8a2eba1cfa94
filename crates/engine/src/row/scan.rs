//! The batch of cells that one scan hands to the host.

use super::{Cell, LifetimeClock, Shape, chunk};
use crate::encoding::push_framed;
use smallvec::SmallVec;

/// A batch ends once it reaches either limit.
#[derive(Clone, Copy, Debug)]
pub struct ScanLimit {
    /// The most cells.
    pub cells: usize,
    /// The size after which no cell is added.
    pub bytes: usize,
}

/// What a scan writes for each cell. Each part follows its length, as four little-endian bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parts {
    /// The key, then the value.
    Both,
    /// The key.
    Keys,
    /// The value, or each element of a list's chunk. If a limit ends the batch, the last cell's key
    /// follows, and then its length.
    Values,
}

/// The outcome of a scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scanned {
    /// The cells written.
    pub cells: usize,
    /// Whether a limit ended the batch.
    pub more: bool,
}

pub(crate) struct Sink<'a> {
    out: &'a mut Vec<u8>,
    parts: Parts,
    opens_chunks: bool,
    max_cells: usize,
    max_len: usize,
    is_full: bool,
    /// The key of the cell that filled the batch.
    last_key: SmallVec<[u8; 8]>,
    clock: &'a LifetimeClock,
    pub scanned: Scanned,
}

impl<'a> Sink<'a> {
    pub fn new(
        out: &'a mut Vec<u8>,
        limit: ScanLimit,
        parts: Parts,
        shape: Shape,
        clock: &'a LifetimeClock,
    ) -> Self {
        let max_len = out.len().saturating_add(limit.bytes.max(1));
        Self {
            out,
            parts,
            opens_chunks: shape == Shape::List && parts == Parts::Values,
            max_cells: limit.cells,
            max_len,
            is_full: limit.cells == 0,
            last_key: SmallVec::new(),
            clock,
            scanned: Scanned::default(),
        }
    }

    /// Takes the cell unless it is dead. Returns false once a live cell did not fit.
    #[inline(always)]
    pub fn offer(&mut self, cell: &Cell) -> bool {
        if !cell.is_visible(self.clock) {
            return true;
        }
        if self.is_full {
            self.cut_short();
            return false;
        }
        if self.parts != Parts::Values {
            push_framed(self.out, cell.key);
        }
        if self.opens_chunks && chunk::is_chunk(cell.key) {
            self.out.extend_from_slice(chunk::framed_elements(cell.value));
        } else if self.parts != Parts::Keys {
            push_framed(self.out, cell.value);
        }
        self.scanned.cells += 1;
        if self.scanned.cells >= self.max_cells || self.out.len() >= self.max_len {
            self.fill_with(cell.key);
        }
        true
    }

    #[cold]
    fn fill_with(&mut self, key: &[u8]) {
        self.is_full = true;
        if self.parts == Parts::Values {
            self.last_key.extend_from_slice(key);
        }
    }

    fn cut_short(&mut self) {
        self.scanned.more = true;
        if self.parts == Parts::Values {
            self.out.extend_from_slice(&self.last_key);
            self.out.extend_from_slice(&(self.last_key.len() as u32).to_le_bytes());
        }
    }
}

impl Cell<'_> {
    /// Whether a read returns the cell.
    #[inline(always)]
    pub fn is_visible(&self, clock: &LifetimeClock) -> bool {
        !self.is_tombstone() && !clock.has_passed(self.expiry)
    }
}
