//! Fits the indexes and filters of a store's runs into its share of the budget.
//!
//! Small runs come first: a filter saves a read whatever the size of its run. So under pressure the
//! oldest and largest runs lose half their filter, then half of the rest, and are paged last.

use super::core::Core;
use crate::Result;
use crate::budget::Purpose;
use crate::run::{Residency, Run};
use std::sync::{Arc, atomic::Ordering::Relaxed};

/// A run is read in again only if that leaves this much of the share free, so that it then stays.
const SLACK_PARTS: u64 = 8;

const GRANTED_IN_TURN: [Residency; 4] =
    [Residency::QuarterFilter, Residency::HalfFilter, Residency::WholeFilter, Residency::Index];

impl Core {
    /// Replaces runs, so it must not overlap with a compaction.
    pub fn fit_summaries(&self, filter_bytes: usize) -> Result<()> {
        let version = self.lock()?.version(self.key_groups);
        let mut runs: Vec<Arc<Run>> = version.slices().map(|slice| slice.run.clone()).collect();
        drop(version);
        runs.sort_by_key(|run| {
            (run.resident_bytes(Residency::WholeFilter), run.file.info.id, run.info.start)
        });
        runs.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let wanted: u64 = runs.iter().map(|run| run.resident_bytes(Residency::WholeFilter)).sum();
        self.gauges.wanted_filter_bytes.set(wanted);
        let allowance = self.budget().filter_allowance(filter_bytes, wanted as usize) as u64;

        let (mut room, mut levels) = (allowance, vec![Residency::Paged; runs.len()]);
        for level in GRANTED_IN_TURN {
            for (run, chosen) in runs.iter().zip(&mut levels).filter(|(_, chosen)| **chosen < level)
            {
                let extra = run.resident_bytes(level) - run.resident_bytes(*chosen);
                let slack = if level > run.residency() && wanted > allowance {
                    allowance / SLACK_PARTS
                } else {
                    0
                };
                if extra + slack <= room {
                    (room, *chosen) = (room - extra, level);
                }
            }
        }

        let mut changes: Vec<_> =
            runs.into_iter().zip(levels).filter(|(run, level)| run.residency() != *level).collect();
        changes.sort_by_key(|(run, level)| *level > run.residency());
        for (run, level) in changes {
            // A file that is about to be local is not worth many small remote reads.
            if level < run.residency() || !run.file.awaits_download.load(Relaxed) {
                // The old summaries live until the new ones are complete.
                let room = self
                    .budget()
                    .charge(Purpose::Compaction, run.resident_bytes(level).min(run.len()) as usize);
                self.relieve(self.lock()?);
                let fitted = Arc::new(run.with_residency(level)?);
                drop(room);
                let mut inner = self.lock()?;
                for state in &mut inner.states {
                    state.runs = state.runs.replacing(&run, &fitted);
                }
                drop(run);
                self.relieve(inner);
                self.budget().trim_heap();
            }
        }
        Ok(())
    }
}
