//! Rewrites runs so that reads consult few and dead cells leave the disk.
//!
//! A task merges slices that are next to each other in age within one shard, a range of key groups.
//! Several tasks share one output file. Memory is never touched, so the job stays warm.

mod picker;
mod sampler;

use crate::Result;
use crate::files::FileId;
use crate::row::{Cell, Expiry, KeyGroups, Kind};
use crate::run::{Layout, Output, Run};
use crate::timer::Position;
use crate::version::{Merge, Slice, StateRuns};
pub(crate) use picker::{Circumstances, Picker, Policy};
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reason {
    /// All of the oldest slice has expired, so it is dropped unread.
    Expired,
    Tier,
    DeadWeight,
    SparseFile,
}

pub(crate) struct Task {
    pub state: usize,
    pub shard: KeyGroups,
    /// Clipped to the shard, oldest first.
    pub inputs: Vec<Slice>,
    /// Only then may tombstones and markers go.
    pub includes_oldest: bool,
    pub reason: Reason,
}

/// Tasks that are run and installed together.
#[derive(Default)]
pub(crate) struct Compaction {
    pub tasks: Vec<Task>,
    /// Blob files whose live values are moved, so that they can go.
    pub sparse_files: BTreeSet<FileId>,
}

impl Task {
    pub fn bytes(&self) -> u64 {
        if self.reason == Reason::Expired { 0 } else { self.inputs.iter().map(Slice::bytes).sum() }
    }

    /// Writes the task's run, perhaps an empty one.
    pub fn write(
        &self,
        output: &mut Output,
        layout: Layout,
        expiry: Expiry,
        sparse_files: &BTreeSet<FileId>,
        window_bytes: usize,
    ) -> Result<()> {
        let mut writer = output.start_run(layout);
        let inputs = self.inputs.iter().rev().filter(|_| self.reason != Reason::Expired);
        let mut merge = Merge::open(inputs, self.shard, Position::FIRST, window_bytes)?;
        let status = &self.inputs[0].run.file.files.status;
        while merge.next_row()? {
            let (place, key) = merge.row();
            writer.start_row(place, key, merge.row_is_whole() && !self.includes_oldest)?;
            let has_older = !merge.row_is_whole() && !self.includes_oldest;
            while merge.next_cell()? {
                let (cell, run) = merge.stored_cell();
                if cell.is_tombstone() || expiry.covers(&cell) {
                    // A merge that drops everything writes nothing, and would not notice otherwise.
                    status.check()?;
                    // An older version may have a later expiry, and must not come back.
                    if has_older {
                        writer.add(&Cell::tombstone(cell.key))?;
                    }
                } else if cell.kind == Kind::Blob {
                    let (pointer, file) = run.follow(cell.value)?;
                    // Even if new values are not separated, as they are not just after a restore.
                    if !sparse_files.contains(&pointer.file) {
                        writer.add_pointer(&cell, pointer, file)?;
                    } else {
                        merge.resolve()?;
                        writer.add(&merge.cell())?;
                    }
                } else {
                    writer.add(&cell)?;
                }
            }
        }
        writer.finish()
    }

    /// The state's runs with `output` in place of the inputs. Since the task was picked, runs may
    /// have been added, timers fired, and other shards compacted.
    pub fn install(&self, runs: &StateRuns, mut output: Option<Arc<Run>>) -> Arc<StateRuns> {
        let is_input = |slice: &Slice| {
            let shown = slice.key_groups.intersect(self.shard);
            let is_it = |input: &Slice| {
                Arc::ptr_eq(&input.run, &slice.run) && shown == Some(input.key_groups)
            };
            self.inputs.iter().any(is_it)
        };
        // The least cursor covers all that fired meanwhile, and is safe for every input.
        let fired =
            runs.slices.iter().filter(|slice| is_input(slice)).map(|slice| slice.fired_before);
        let fired_before = fired.min().unwrap_or_default();
        let below = self.shard.first.checked_sub(1).map(|last| KeyGroups { first: 0, last });
        let above = self.shard.last.checked_add(1).map(|first| KeyGroups { first, last: u16::MAX });
        let mut slices = Vec::with_capacity(runs.slices.len() + 1);
        for slice in &runs.slices {
            if is_input(slice) {
                slices.extend(output.take().map(|run| Slice {
                    run,
                    key_groups: self.shard,
                    fired_before,
                }));
                slices.extend(
                    [below, above].into_iter().flatten().filter_map(|rest| slice.clip(rest)),
                );
            } else {
                slices.push(slice.clone());
            }
        }
        StateRuns::new(slices)
    }
}
