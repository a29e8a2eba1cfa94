//! Writes the changes of one frozen epoch, or of some of its key groups, as one run per state, all
//! in one file.

use crate::Result;
use crate::budget::prefetch;
use crate::memory::Record;
use crate::row::{KeyGroups, Place};
use crate::run::{Layout, Output, Run, RunWriter};
use crate::timer::TimerBatch;
use std::sync::Arc;

/// Sorted records lie all over memory, so they are fetched this far ahead.
const LOOK_AHEAD: usize = 8;

#[derive(Clone, Copy)]
struct Change {
    place: Place,
    page: u32,
    offset: u32,
}

/// The changed records of an epoch, by state and in the order of a run.
pub(crate) struct Changes<'a> {
    pages: Vec<&'a [u8]>,
    by_state: Vec<Vec<Change>>,
    timers: &'a [(u16, TimerBatch)],
}

impl<'a> Changes<'a> {
    pub fn collect(
        pages: Vec<&'a [u8]>,
        timers: &'a [(u16, TimerBatch)],
        state_count: usize,
    ) -> Self {
        let mut by_state = vec![Vec::new(); state_count];
        for (page, records) in pages.iter().enumerate() {
            for (offset, record) in Record::all(records).filter(|(_, record)| record.needs_flush())
            {
                let row = record.row();
                let change = Change { place: row.place, page: page as u32, offset: offset as u32 };
                by_state[usize::from(row.state)].push(change);
            }
        }
        for changes in &mut by_state {
            changes.sort_unstable_by_key(|change| change.place);
            for tied in
                changes.chunk_by_mut(|a, b| a.place == b.place).filter(|tied| tied.len() > 1)
            {
                tied.sort_unstable_by_key(|change| {
                    let record = Record::at(&pages[change.page as usize][change.offset as usize..]);
                    (record.row().key, record.fence())
                });
            }
        }
        Self { pages, by_state, timers }
    }

    /// About the memory that sorting will take, from a sample of the pages.
    pub fn estimate_bytes(pages: &[&[u8]]) -> usize {
        let sampled = pages.chunks(16).map(|some| Record::all(some[0]).count() * some.len());
        sampled.sum::<usize>() * size_of::<Change>()
    }

    /// The memory that sorting took.
    pub fn bytes(&self) -> usize {
        self.by_state.iter().map(Vec::len).sum::<usize>() * size_of::<Change>()
    }

    #[inline]
    fn bytes_of(&self, change: &Change) -> &'a [u8] {
        &self.pages[change.page as usize][change.offset as usize..]
    }

    /// Writes the runs. Returns one item per state, and the bytes written.
    pub fn write(
        &self,
        key_groups: KeyGroups,
        mut output: Output,
        layouts: &[Layout],
    ) -> Result<(Vec<Option<Arc<Run>>>, u64)> {
        let places = key_groups.places();
        for (state, (changes, layout)) in self.by_state.iter().zip(layouts).enumerate() {
            let changes = &changes[..changes.partition_point(|it| it.place <= *places.end())];
            let changes = &changes[changes.partition_point(|it| it.place < *places.start())..];
            let mut writer = output.start_run(*layout);
            match self.timers.iter().find(|(id, _)| usize::from(*id) == state) {
                Some((_, timers)) => timers.write(key_groups, &mut writer)?,
                None => self.write_rows(changes, &mut writer)?,
            }
            writer.finish()?;
        }
        let bytes = output.bytes();
        Ok((output.finish()?, bytes))
    }

    fn write_rows(&self, changes: &[Change], writer: &mut RunWriter) -> Result<()> {
        let mut open_row = None;
        for (index, change) in changes.iter().enumerate() {
            if let Some(later) = changes.get(index + LOOK_AHEAD) {
                self.bytes_of(later).chunks(64).take(4).for_each(prefetch);
            }
            let record = Record::at(self.bytes_of(change));
            let row = record.row();
            if open_row != Some((row.place, row.key)) {
                open_row = Some((row.place, row.key));
                // Every leaf of a row that was cleared in this epoch says so.
                writer.start_row(row.place, row.key, record.clears_row())?;
            }
            record.try_for_each_change(|cell| writer.add(&cell))?;
        }
        Ok(())
    }
}
