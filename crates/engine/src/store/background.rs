//! The steps that background threads take for a store. A step that fails for good stops the store,
//! so that the task fails at its next call.

use super::Store;
use super::core::Core;
use crate::files::DataFile;
use crate::tuner::Observation;
use crate::version::Version;
use crate::workers::{Job, Lane};
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

const TRANSFER_PAUSE_MILLIS: i64 = 2_000;
const HEAT_HALF_LIFE_MILLIS: i64 = 10_000;

impl Store {
    /// Flushes the oldest frozen epoch on this thread. Returns whether there was one.
    pub fn step_flush(&self) -> Result<bool> {
        self.core.run(Lane::Flush)
    }

    /// Tunes, and does one compaction on this thread. Returns whether there was one to do.
    pub fn step_compaction(&self) -> Result<bool> {
        self.core.run(Lane::Compaction)
    }

    /// Moves one file to or from the local disk on this thread. Returns whether one had to move.
    pub fn step_transfer(&self) -> Result<bool> {
        self.core.run(Lane::Transfer)
    }
}

impl Job for Core {
    fn step(&self, lane: Lane) -> bool {
        let has_worked = self.run(lane).unwrap_or(false);
        self.budget().trim_heap();
        has_worked
    }
}

fn files_newest_first(version: &Version) -> Vec<Arc<DataFile>> {
    let aged = version.states.iter().flat_map(|state| state.runs.slices.iter().rev().enumerate());
    let mut slices: Vec<_> = aged.collect();
    slices.sort_by_key(|(age, _)| *age);
    let run_files = slices.iter().map(|(_, slice)| &slice.run.file);
    let blob_files =
        slices.iter().flat_map(|(_, slice)| slice.run.blobs.iter().map(|(file, _)| file));
    let mut seen = BTreeSet::new();
    run_files.chain(blob_files).filter(|file| seen.insert(file.info.id)).cloned().collect()
}

impl Core {
    fn run(&self, lane: Lane) -> Result<bool> {
        let step = || match lane {
            Lane::Flush => self.flush(),
            Lane::Compaction => self.compact(),
            Lane::Transfer => self.transfer(),
        };
        let outcome = catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|panic| {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            Err(Error::Internal(format!("{lane:?} panicked: {}", text.unwrap_or_default())))
        });
        outcome.inspect_err(|failure| {
            if self.files.status.check().is_ok() {
                log::error!("{}: {failure}", self.label);
            }
            self.files.status.halt(failure.clone());
            self.gauges.mutable_bytes.set(0);
            self.gauges.frozen_bytes.set(0);
        })
    }

    fn transfer(&self) -> Result<bool> {
        let (resume_at, faded_at) = &mut *self.transferring.lock();
        let version = self.lock()?.version(self.key_groups);
        let (files, now) = (files_newest_first(&version), self.clock.now_millis());
        drop(version);
        if now.saturating_sub(*faded_at) >= HEAT_HALF_LIFE_MILLIS {
            *faded_at = now;
            files.iter().for_each(|file| file.heat.set(file.heat.get() / 2));
        }
        if (1..=TRANSFER_PAUSE_MILLIS).contains(&resume_at.saturating_sub(now)) {
            return Ok(false);
        }
        match self.files.rebalance(&files, self.download_streams()) {
            // The file is still where it was, so the job can go on.
            Err(failure @ Error::Io { .. }) => {
                log::warn!("{}: {failure}; it will be tried again", self.label);
                *resume_at = now.saturating_add(TRANSFER_PAUSE_MILLIS);
                Ok(false)
            }
            moved => moved,
        }
    }

    /// Lets the tuner see the counters, and applies what it decides.
    pub fn tune(&self, is_flushing: bool) {
        let mut tuner = self.tuner.lock();
        let now = self.clock.now_millis();
        if !tuner.is_due(&self.options, now, is_flushing) {
            return;
        }
        let inner = self.inner.lock();
        let states = inner.states.iter().map(|state| Observation {
            name: state.name.clone(),
            is_join_side: state.options.join_side,
            runs: state.runs.clone(),
            figures: state.figures(),
            tuning: state.tuning,
        });
        let (states, memory) = (states.collect::<Vec<_>>(), inner.tuning);
        drop(inner);
        let wanted_filter_bytes = self.budget().wanted_filter_bytes();
        let decisions =
            tuner.review(&self.options, &self.label, now, &states, memory, wanted_filter_bytes);
        self.files.counters.tuner_decisions.add(decisions.len() as u64);
        let mut inner = self.inner.lock();
        inner.tuning = decisions.memory.unwrap_or(inner.tuning);
        for (id, tuning) in decisions.states {
            if let Some(state) = inner.states.get_mut(id) {
                state.tuning = tuning;
            }
        }
    }
}
