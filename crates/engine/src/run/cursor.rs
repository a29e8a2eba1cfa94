//! Reads a run forwards: to a row, then through its cells. It never moves back, so damaged bytes
//! cannot make it loop, and never reads a block that lies past its last place.

use super::block::{self, Block, CONTINUES, Fragment, WHOLE};
use super::partition::Partition;
use super::{Outline, Run, Target};
use crate::Result;
use crate::encoding::{Decoded, Decoder, Malformed};
use crate::row::{Cell, Kind, NEVER, Place};
use std::{ops::Range, sync::Arc};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct BlockId {
    partition: usize,
    block: usize,
}

/// The blocks of one partition that were read together.
#[derive(Default)]
struct Window {
    len: usize,
    /// The first block after it.
    end: BlockId,
    /// The first block that has not been opened, and where it starts.
    next: BlockId,
    next_at: usize,
}

/// The current cell, as ranges of the buffer.
struct CellSpan {
    key: Range<usize>,
    value: Range<usize>,
    expiry: i64,
    kind: Kind,
}

pub(crate) struct RunCursor {
    pub run: Arc<Run>,
    last_place: Place,
    window_bytes: u64,
    /// The summary in use, if the run does not keep it in memory.
    paged: Option<(usize, Partition)>,
    /// The window, then the current block if it was compressed.
    buffer: Vec<u8>,
    window: Window,
    current: Option<BlockId>,
    block: Block,
    row_index: usize,
    /// Its `cells` are those after the current one.
    row: Fragment,
    cell: CellSpan,
    pub has_row: bool,
    pub has_cell: bool,
    pub file_reads: u64,
}

impl RunCursor {
    /// A cursor that stands nowhere until it seeks. It reads up to `window_bytes` at once.
    pub fn new(run: Arc<Run>, last_place: Place, window_bytes: usize) -> Self {
        Self {
            run,
            last_place,
            window_bytes: window_bytes as u64,
            paged: None,
            buffer: Vec::new(),
            window: Window::default(),
            current: None,
            block: Block::default(),
            row_index: 0,
            row: Fragment::default(),
            cell: CellSpan { key: 0..0, value: 0..0, expiry: NEVER, kind: Kind::Tombstone },
            has_row: false,
            has_cell: false,
            file_reads: 0,
        }
    }

    #[inline]
    pub fn row(&self) -> (Place, &[u8]) {
        (self.row.place, &self.buffer[self.row.key.clone()])
    }

    #[inline]
    pub fn row_is_whole(&self) -> bool {
        self.row.flags & WHOLE != 0
    }

    #[inline]
    pub fn cell_key(&self) -> &[u8] {
        &self.buffer[self.cell.key.clone()]
    }

    #[inline]
    pub fn cell(&self) -> Cell<'_> {
        let CellSpan { expiry, kind, .. } = self.cell;
        Cell { key: self.cell_key(), value: &self.buffer[self.cell.value.clone()], expiry, kind }
    }

    #[inline]
    fn checked<T>(&self, decoded: Decoded<T>) -> Result<T> {
        decoded.map_err(|Malformed| self.run.malformed())
    }

    fn with_partition<T>(&mut self, index: usize, read: impl FnOnce(&Partition) -> T) -> Result<T> {
        if let Some(partition) = self.run.resident.partitions.get(index) {
            return Ok(read(partition));
        }
        let paged = match self.paged.take().filter(|(held, _)| *held == index) {
            Some(paged) => paged,
            None => {
                self.file_reads += 1;
                (index, self.run.read_partition(&self.run.outline()?, index)?)
            }
        };
        Ok(read(&self.paged.insert(paged).1))
    }

    /// Moves to the first row at or after the target's, in the block that would hold its cell.
    /// If `hashes` are given and the filter has none of them, the cursor ends with no read.
    pub fn seek(&mut self, target: &Target, hashes: &[u64]) -> Result<()> {
        self.seek_from(BlockId::default(), target, hashes)
    }

    fn seek_from(&mut self, floor: BlockId, target: &Target, hashes: &[u64]) -> Result<()> {
        let partition = self.run.outline()?.find(target);
        let block = self.with_partition(partition, |summary| {
            let passes =
                hashes.is_empty() || hashes.iter().any(|it| summary.filter.may_contain(*it));
            passes.then(|| summary.blocks().find(target))
        })?;
        let Some(block) = block else { return self.end() };
        if !self.open_block(BlockId { partition, block }.max(floor))? {
            return self.end();
        }
        self.enter_row(self.block.first_row_from(&self.buffer, target.place))?;
        while self.has_row && self.row() < (target.place, target.row) {
            self.enter_row(self.row_index + 1)?;
        }
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        (self.has_row, self.has_cell) = (false, false);
        Ok(())
    }

    fn following(&self) -> BlockId {
        let current = self.current.unwrap_or_default();
        BlockId { block: current.block + 1, ..current }
    }

    /// Opens a block, or the first of the next partition if `id` lies just past its own.
    /// Returns false if there is no such block within the last place.
    fn open_block(&mut self, mut id: BlockId) -> Result<bool> {
        if !(self.window.next..self.window.end).contains(&id) {
            let Some(first) = self.read_window(id)? else { return Ok(false) };
            id = first;
        }
        let mut stored = 0..self.window.next_at;
        for _ in self.window.next.block..=id.block {
            let block = block::first_block(&self.buffer[stored.end..self.window.len]);
            stored = stored.end..stored.end + self.checked(block)?.len();
        }
        self.current = Some(id);
        (self.window.next, self.window.next_at) = (self.following(), stored.end);
        let block = Block::open(&mut self.buffer, stored, self.window.len);
        self.block = self.checked(block)?;
        Ok(true)
    }

    fn read_window(&mut self, mut id: BlockId) -> Result<Option<BlockId>> {
        let run = self.run.clone();
        let outline: Outline = run.outline()?;
        let (last_place, window_bytes) = (self.last_place, self.window_bytes);
        if id.block > 0 && id.block >= self.with_partition(id.partition, |it| it.blocks().len())? {
            id = BlockId { partition: id.partition + 1, block: 0 };
        }
        if id.partition >= outline.len() || outline.place(id.partition) > last_place {
            return Ok(None);
        }
        let (bytes, end) = self.with_partition(id.partition, |summary| {
            let blocks = summary.blocks();
            let end_of = |block: usize| u64::from(u32::from_le_bytes(blocks.payload(block)));
            let start = id.block.checked_sub(1).map_or(0, end_of);
            let wanted = (id.block..blocks.len()).take_while(|&block| {
                blocks.place(block) <= last_place
                    && (block == id.block || end_of(block) <= start + window_bytes)
            });
            wanted.last().map_or((0..0, id.block), |last| (start..end_of(last), last + 1))
        })?;
        if end == id.block {
            return Ok(None);
        }
        let offset = run.data_start(&outline, id.partition).saturating_add(bytes.start);
        let len = bytes.end.saturating_sub(bytes.start);
        self.file_reads += 1;
        run.file.read(offset, len, &mut self.buffer, block::are_sound)?;
        let end = BlockId { block: end, ..id };
        self.window = Window { len: len as usize, end, next: id, next_at: 0 };
        Ok(Some(id))
    }

    /// Moves to a row of the current block, or just past it to the first of the next block.
    #[inline]
    fn enter_row(&mut self, mut index: usize) -> Result<()> {
        if index == self.block.row_count {
            if !self.open_block(self.following())? {
                return self.end();
            }
            index = 0;
        }
        self.row_index = index;
        self.row = self.checked(self.block.fragment(&self.buffer, index))?;
        self.has_row = self.row.place <= self.last_place;
        self.read_cell()
    }

    #[inline]
    fn read_cell(&mut self) -> Result<()> {
        self.has_cell = self.has_row && !self.row.cells.is_empty();
        if self.has_cell {
            let mut rest = Decoder(&self.buffer[self.row.cells.clone()]);
            let cell = self.checked(Cell::decode(&mut rest))?;
            let span = |part: &[u8]| {
                let start = part.as_ptr().addr() - self.buffer.as_ptr().addr();
                start..start + part.len()
            };
            let (key, value) = (span(cell.key), span(cell.value));
            self.row.cells.start = value.end;
            self.cell = CellSpan { key, value, expiry: cell.expiry, kind: cell.kind };
        }
        Ok(())
    }

    #[inline]
    fn continues(&self) -> bool {
        self.has_row && self.row.flags & CONTINUES != 0
    }

    /// Moves to the next cell of the row. After the last, `has_cell` is false.
    #[inline]
    pub fn next_cell(&mut self) -> Result<()> {
        if self.row.cells.is_empty() && self.continues() {
            self.enter_row(self.block.row_count)
        } else {
            self.read_cell()
        }
    }

    /// Moves to the first cell of the row at or after `key`.
    pub fn advance_to(&mut self, key: &[u8]) -> Result<()> {
        while self.has_cell && self.cell_key() < key {
            if self.row.cells.is_empty() && self.continues() {
                let (place, row) = (self.row.place, self.row().1.to_vec());
                self.seek_from(self.following(), &Target { place, row: &row, cell: key }, &[])?;
            } else {
                self.read_cell()?;
            }
        }
        Ok(())
    }

    /// As `advance_to`, after a seek to that very cell: no later block can hold it.
    pub fn find_cell(&mut self, key: &[u8]) -> Result<bool> {
        while self.has_cell && self.cell_key() < key {
            self.read_cell()?;
        }
        Ok(self.has_cell && self.cell_key() == key)
    }

    /// Moves to the next row, without reading what is left of a long one.
    #[inline]
    pub fn next_row(&mut self) -> Result<()> {
        if !self.continues() {
            return if self.has_row { self.enter_row(self.row_index + 1) } else { Ok(()) };
        }
        let (place, successor) = (self.row.place, [self.row().1, &[0]].concat());
        self.seek_from(self.following(), &Target { place, row: &successor, cell: &[] }, &[])
    }

    /// Moves to a cell chosen evenly among the blocks of `places`, to sample the run.
    pub fn seek_random(&mut self, first_place: Place, random: &mut fastrand::Rng) -> Result<()> {
        let (first, last_place) = (Target::at(first_place), self.last_place);
        let pick =
            |random: &mut fastrand::Rng, low: usize, high: usize| random.usize(low..=high.max(low));
        let outline = self.run.outline()?;
        let partition = pick(random, outline.find(&first), outline.find_place(last_place));
        let block = self.with_partition(partition, |summary| {
            pick(random, summary.blocks().find(&first), summary.blocks().find_place(last_place))
        })?;
        if !self.open_block(BlockId { partition, block })? {
            return self.end();
        }
        let low = self.block.first_row_from(&self.buffer, first_place);
        let high = self.block.first_row_from(&self.buffer, last_place.saturating_add(1));
        if low >= high {
            return self.end();
        }
        self.enter_row(random.usize(low..high))?;
        let later = Cell::read_all(&self.buffer[self.row.cells.clone()]).count();
        (0..random.usize(..=later)).try_for_each(|_| self.read_cell())
    }
}
