//! The housekeeping of a store: compaction, and the removal of what has expired, also while idle.

use super::core::Core;
use crate::budget::Purpose;
use crate::compaction::{Circumstances, Compaction, Picker, Policy, Task};
use crate::memory::Record;
use crate::row::Expiry;
use crate::run::{Layout, Output};
use crate::workers::Lane;
use crate::{Compression, Error, Result};
use std::sync::atomic::Ordering::Relaxed;

const IDLE_AFTER_MILLIS: i64 = 3_000;
/// With no new flush, looking more often than this finds nothing new.
const LOOK_EVERY_MILLIS: i64 = 1_000;
const MIN_PURGE_PAUSE_MILLIS: i64 = 4_000;
/// The store stops when storage has failed this many compactions in a row.
const MAX_FAILURES: u32 = 3;

pub(super) struct Compactor {
    picker: Picker,
    /// The count of writes, and when it last moved.
    writes: (u64, i64),
    /// The flushed epoch and the time of the last look that found nothing to do.
    quiet: Option<(u64, i64)>,
    purged_at: i64,
    failures: u32,
}

impl Compactor {
    pub fn new(seed: u64, now: i64) -> Self {
        Self {
            picker: Picker::new(seed),
            writes: (0, now),
            quiet: None,
            purged_at: now,
            failures: 0,
        }
    }

    /// Makes the next step look, however recent the last one was.
    pub fn wake(&mut self) {
        self.quiet = None;
    }
}

impl Core {
    pub fn compact(&self) -> Result<bool> {
        let compactor = &mut *self.compacting.lock();
        self.tune(false);
        match self.try_compact(compactor) {
            Err(failure @ Error::Io { .. }) if compactor.failures + 1 < MAX_FAILURES => {
                log::warn!("{}: {failure}; compaction will be tried again", self.label);
                compactor.failures += 1;
                Ok(false)
            }
            outcome => outcome.inspect(|_| compactor.failures = 0),
        }
    }

    fn try_compact(&self, compactor: &mut Compactor) -> Result<bool> {
        let now = self.clock.now_millis();
        let mut inner = self.lock()?;
        let (flushed_epoch, shares) = (inner.table.flushed_epoch(), inner.tuning.shares);
        let is_recent = |(epoch, at): (u64, i64)| {
            epoch == flushed_epoch && (0..LOOK_EVERY_MILLIS).contains(&now.saturating_sub(at))
        };
        if compactor.quiet.is_some_and(is_recent) && !self.ticket.is_manual() {
            return Ok(false);
        }
        compactor.quiet = None;
        let writes = inner.states.iter().map(|state| state.figures.writes).sum();
        if writes != compactor.writes.0 {
            compactor.writes = (writes, now);
        }
        let is_idle = now.saturating_sub(compactor.writes.1) >= IDLE_AFTER_MILLIS;
        let shortest_life = inner.states.iter().filter_map(|state| state.life_millis()).min();
        if is_idle && shortest_life.is_some() {
            // Changes can expire only once they are in a run.
            self.freeze_changes(&mut inner);
        }
        let (policies, layouts): (Vec<Policy>, Vec<Layout>) = (inner.states.iter())
            .map(|state| {
                let (expiry, life_millis) = (state.expiry(flushed_epoch, now), state.life_millis());
                let policy = Policy {
                    expiry,
                    life_millis,
                    fan_in: state.tuning.fan_in,
                    dead_share: state.tuning.dead_share,
                };
                (policy, state.layout(&[Compression::Compacted, Compression::All]))
            })
            .unzip();
        drop(inner);

        self.fit_summaries(shares.filter_bytes)?;
        let mut version = self.lock()?.version(self.key_groups);
        version.states.truncate(policies.len());
        let is_restoring =
            version.slices().any(|slice| slice.run.file.awaits_download.load(Relaxed));
        let when = Circumstances { geometry: self.options.geometry, now, is_idle, is_restoring };
        let compaction = compactor.picker.pick(&version, &policies, when)?;
        drop(version);
        if !compaction.tasks.is_empty() {
            return self
                .run_compaction(&compaction, &policies, &layouts, shares.filter_bytes)
                .map(|()| true);
        }
        let pause = shortest_life
            .map(|life| (life / if is_idle { 8 } else { 1 }).max(MIN_PURGE_PAUSE_MILLIS));
        if pause.is_some_and(|pause| now.saturating_sub(compactor.purged_at) >= pause) {
            compactor.purged_at = now;
            self.purge_expired(
                &policies.iter().map(|policy| policy.expiry).collect::<Vec<_>>(),
                is_idle,
            )?;
        }
        compactor.quiet = Some((flushed_epoch, now));
        Ok(false)
    }

    fn run_compaction(
        &self,
        compaction: &Compaction,
        policies: &[Policy],
        layouts: &[Layout],
        filter_bytes: usize,
    ) -> Result<()> {
        let tasks = &compaction.tasks;
        let inputs = tasks.iter().map(|task| task.inputs.len()).max().unwrap_or(0);
        let window_bytes = self.budget().buffer_bytes() * 8 / inputs.max(8);
        let _charge = self.budget().charge(Purpose::Compaction, window_bytes * inputs);
        let (runs, bytes) =
            self.files.write_somewhere(tasks.iter().map(Task::bytes).sum(), |tier| {
                let mut output =
                    Output::new(&self.files, tier, self.options.geometry, filter_bytes);
                for task in tasks {
                    let (layout, expiry) = (layouts[task.state], policies[task.state].expiry);
                    task.write(
                        &mut output,
                        layout,
                        expiry,
                        &compaction.sparse_files,
                        window_bytes,
                    )?;
                }
                let bytes = output.bytes();
                Ok((output.finish()?, bytes))
            })?;
        let reasons: Vec<_> = tasks.iter().map(|task| (task.reason, task.inputs.len())).collect();
        log::debug!("{}: compacted {reasons:?} into {bytes} bytes", self.label);
        // The tasks still hold the inputs, so no file is deleted under the lock.
        let mut inner = self.lock()?;
        for (task, run) in tasks.iter().zip(runs) {
            let state = &mut inner.states[task.state];
            state.runs = task.install(&state.runs, run);
        }
        self.note_depth(&inner);
        self.relieve(inner);
        self.files.counters.compactions.add(1);
        self.files.counters.compaction_bytes.add(bytes);
        self.ticket.request(Lane::Transfer);
        Ok(())
    }

    /// Drops clean rows that have expired. A busy store keeps a leaf that still has a live cell,
    /// which it would only have to read again.
    fn purge_expired(&self, expiries: &[Expiry], is_idle: bool) -> Result<()> {
        let is_expired = |record: Record| {
            expiries.get(usize::from(record.row().state)).is_some_and(|expiry| {
                record.any_cell(|cell| expiry.covers(cell))
                    && (is_idle
                        || !record.any_cell(|cell| !cell.is_tombstone() && !expiry.covers(cell)))
            })
        };
        let (mut tick, end) = (0, self.budget().tick());
        while tick < end {
            let mut inner = self.lock()?;
            tick = inner.table.purge(tick, is_expired).unwrap_or(end);
            parking_lot::MutexGuard::unlock_fair(inner);
        }
        self.relieve(self.lock()?);
        Ok(())
    }
}
