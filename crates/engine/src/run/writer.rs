//! Writes one run from rows and cells that come in order. It holds one partition at a time.

use super::blob::{POINTER_BYTES, Pointer};
use super::block::{BlockBuilder, WHOLE};
use super::fences::{Fence, FencesBuilder};
use super::filter::{self, Filter, PLANES};
use super::output::{BlobUse, Output, Written};
use super::partition::{Partition, encode_summary_range};
use super::{Residency, Resident, RunInfo};
use crate::Result;
use crate::budget::Purpose;
use crate::encoding::seal;
use crate::files::DataFile;
use crate::row::{Cell, Kind, Place, Shape, access_time, separator};
use std::{ops::RangeInclusive, sync::Arc};

/// After a block that did not compress, this many are not tried.
const BLOCKS_TO_SKIP: u32 = 31;

/// How a state's runs are written.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub shape: Shape,
    pub compress: bool,
    /// Values of this size or more go to the blob file.
    pub separate_from_bytes: Option<usize>,
}

/// The row that cells are being added to. It is written with its first cell.
#[derive(Default)]
struct OpenRow {
    place: Place,
    key: Vec<u8>,
    is_whole: bool,
    is_written: bool,
}

pub(crate) struct RunWriter<'a> {
    output: &'a mut Output,
    layout: Layout,
    row: OpenRow,
    block: BlockBuilder,
    block_fence: Fence,
    untried_blocks: u32,
    index: FencesBuilder,
    hashes: Vec<u64>,
    partition_fence: Fence,
    partition_bytes: usize,
    outline: FencesBuilder,
    /// `None` until a row is written.
    places: Option<RangeInclusive<Place>>,
    info: RunInfo,
    resident: Resident,
    blobs: BlobUse,
}

#[inline]
fn widen(range: &mut RangeInclusive<i64>, value: i64) {
    *range = value.min(*range.start())..=value.max(*range.end());
}

impl<'a> RunWriter<'a> {
    pub(super) fn new(output: &'a mut Output, layout: Layout) -> Self {
        let start = output.written.iter().flatten().next_back().map_or(0, |run| run.info.end);
        let empty = RangeInclusive::new(i64::MAX, i64::MIN);
        let resident = Resident::new(Residency::WholeFilter, &output.files.budget);
        Self {
            output,
            layout,
            row: OpenRow::default(),
            block: BlockBuilder::default(),
            block_fence: Fence::default(),
            untried_blocks: 0,
            index: FencesBuilder::default(),
            hashes: Vec::new(),
            partition_fence: Fence::default(),
            partition_bytes: 0,
            outline: FencesBuilder::default(),
            places: None,
            info: RunInfo {
                start,
                outline_start: start,
                end: start,
                places: 0..=0,
                index_bytes: 0,
                plane_bytes: 0,
                removals: 0,
                access: empty.clone(),
                expiry: empty,
            },
            resident,
            blobs: BlobUse::new(),
        }
    }

    /// Starts a row. One that is not whole leaves no trace unless it gets a cell.
    #[inline]
    pub fn start_row(&mut self, place: Place, key: &[u8], is_whole: bool) -> Result<()> {
        self.row.key.clear();
        self.row.key.extend_from_slice(key);
        (self.row.place, self.row.is_whole, self.row.is_written) = (place, is_whole, false);
        if is_whole {
            self.info.removals += 1;
            self.write_row()?;
        }
        Ok(())
    }

    #[inline]
    fn write_row(&mut self) -> Result<()> {
        if self.block.len() >= self.output.geometry.block_bytes {
            self.finish_block()?;
        }
        let place = self.row.place;
        if self.block.len() == 0 {
            let collides = self.places.as_ref().is_some_and(|places| *places.end() == place);
            self.block_fence.set(place, collides.then_some((&self.row.key, &[])));
        }
        self.places = Some(self.places.as_ref().map_or(place, |places| *places.start())..=place);
        self.row.is_written = true;
        self.write_row_header(true);
        Ok(())
    }

    #[inline]
    fn write_row_header(&mut self, is_new_to_partition: bool) {
        let OpenRow { place, is_whole, .. } = self.row;
        self.block.start_row(place, &self.row.key, if is_whole { WHOLE } else { 0 });
        if is_new_to_partition && self.layout.shape != Shape::Timers {
            self.hashes.push(filter::row_hash(place));
            if is_whole && self.layout.shape == Shape::Map {
                self.hashes.push(filter::whole_row_hash(place));
            }
        }
    }

    /// Adds a value or a tombstone.
    #[inline]
    pub fn add(&mut self, cell: &Cell) -> Result<()> {
        let is_large = |from: usize| cell.value.len() >= from.max(POINTER_BYTES + 1);
        if !self.layout.separate_from_bytes.is_some_and(is_large) {
            return self.push(cell);
        }
        let (pointer, encoded) = Pointer::write(self.output.blob_file()?, cell.value)?;
        self.blobs.entry(pointer.file).or_default().1 += pointer.stored_bytes();
        self.push(&Cell { value: &encoded, kind: Kind::Blob, ..*cell })
    }

    /// Adds a cell whose value stays in the blob file where it is.
    pub fn add_pointer(
        &mut self,
        cell: &Cell,
        pointer: Pointer,
        file: &Arc<DataFile>,
    ) -> Result<()> {
        let used = self.blobs.entry(pointer.file).or_insert_with(|| (Some(file.clone()), 0));
        used.1 += pointer.stored_bytes();
        self.push(cell)
    }

    #[inline]
    fn push(&mut self, cell: &Cell) -> Result<()> {
        if !self.row.is_written {
            self.write_row()?;
        } else if self.block.len() >= self.output.geometry.block_bytes + self.row.key.len() {
            self.continue_in_next_block(cell.key)?;
        }
        self.block.push(cell);
        if self.layout.shape == Shape::Map {
            self.hashes.push(filter::cell_hash(self.row.place, cell.key));
        }
        if cell.is_tombstone() {
            self.info.removals += 1;
        } else {
            widen(&mut self.info.access, access_time(self.layout.shape, cell));
            widen(&mut self.info.expiry, cell.expiry);
        }
        Ok(())
    }

    fn continue_in_next_block(&mut self, next_key: &[u8]) -> Result<()> {
        let Some(last_key) = self.block.last_cell_key() else { return Ok(()) };
        let fence_key = separator(last_key, next_key);
        self.block.continue_row();
        self.finish_block()?;
        self.block_fence.set(self.row.place, Some((&self.row.key, fence_key)));
        self.write_row_header(self.index.is_empty());
        Ok(())
    }

    fn finish_block(&mut self) -> Result<()> {
        let file = self.output.run_file()?;
        let (before, compress) =
            (file.buffer.len(), self.layout.compress && self.untried_blocks == 0);
        let is_compressed = self.block.finish(compress, &mut file.buffer);
        self.untried_blocks = if compress && !is_compressed {
            BLOCKS_TO_SKIP
        } else {
            self.untried_blocks.saturating_sub(1)
        };
        self.partition_bytes += file.buffer.len() - before;
        file.spill()?;
        if self.index.is_empty() {
            self.partition_fence.clone_from(&self.block_fence);
        }
        self.index.push(&self.block_fence, &(self.partition_bytes as u32).to_le_bytes());
        if self.partition_bytes >= self.output.geometry.partition_bytes {
            self.finish_partition()?;
        }
        Ok(())
    }

    fn finish_partition(&mut self) -> Result<()> {
        let (start, index) = (self.partition_fence.place, self.index.finish());
        let partition = Partition { start, index, filter: Filter::build(&self.hashes) };
        self.hashes.clear();
        self.partition_bytes = 0;
        let (summary, file) = (partition.encode(), self.output.run_file()?);
        self.outline
            .push(&self.partition_fence, &encode_summary_range(file.offset(), summary.len()));
        file.buffer.extend_from_slice(&summary);

        let filter_bytes = 8 * partition.filter.words.len();
        self.info.plane_bytes += (filter_bytes / PLANES) as u64;
        self.info.index_bytes += (partition.bytes() - filter_bytes) as u64;
        if self.output.files.budget.used(Purpose::Filters) > self.output.filter_limit_bytes {
            self.resident.page_out();
        } else if self.resident.level != Residency::Paged {
            self.resident.push(partition);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let Some(places) = self.places.take() else {
            self.output.written.push(None);
            return Ok(());
        };
        self.finish_block()?;
        if !self.index.is_empty() {
            self.finish_partition()?;
        }
        self.resident.complete();
        let outline = self.outline.finish();
        let mut sealed = outline.to_vec();
        seal(&mut sealed);
        let file = self.output.run_file()?;
        let outline_start = file.offset();
        file.buffer.extend_from_slice(&sealed);
        let info = RunInfo { outline_start, end: file.offset(), places, ..self.info };
        self.output.written.push(Some(Written {
            info,
            outline,
            resident: self.resident,
            blobs: self.blobs,
        }));
        Ok(())
    }
}
