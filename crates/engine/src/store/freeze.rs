//! Ends epochs, and flushes them in order.

use super::core::{Core, Inner, State};
use crate::budget::{Charge, Purpose};
use crate::flush::Changes;
use crate::run::{Layout, Output};
use crate::timer::{Position, TimerBatch};
use crate::tuner::StateTuning;
use crate::version::{Slice, Version};
use crate::workers::{Job, Lane};
use crate::{Compression, Result};
use parking_lot::{Condvar, Mutex};
use std::{sync::Arc, time::Duration};

/// The runs as they are when an epoch has been flushed. Holding it pins them.
#[derive(Default)]
pub(super) struct Flushed {
    version: Mutex<Option<Arc<Version>>>,
    done: Condvar,
}

/// An epoch that awaits its flush. Its rows are in the table.
pub(super) struct Frozen {
    pub timers: Vec<(u16, TimerBatch)>,
    /// States that came later are not part of it.
    state_count: usize,
    flushed: Arc<Flushed>,
    charge: Charge,
}

impl Frozen {
    pub fn timer_bytes(&self) -> usize {
        self.charge.bytes()
    }
}

/// The cursor that an epoch's timers put on the older runs of a state.
pub(super) fn fired_before(timers: &[(u16, TimerBatch)], state: usize) -> Position {
    let batch = timers.iter().find(|(id, _)| usize::from(*id) == state);
    batch.map_or(Position::FIRST, |(_, batch)| batch.fired_before)
}

impl State {
    pub fn layout(&self, compressed_from: &[Compression]) -> Layout {
        let StateTuning { compression, separate_from_bytes, .. } = self.tuning;
        // Pointers are few bytes, and much alike.
        let holds_pointers = separate_from_bytes.is_some() && compression != Compression::None;
        let compress = holds_pointers || compressed_from.contains(&compression);
        Layout { shape: self.shape, compress, separate_from_bytes }
    }
}

impl Core {
    /// Does no I/O, and takes no longer as the state grows.
    pub fn freeze(&self, inner: &mut Inner) -> Arc<Flushed> {
        inner.table.freeze();
        let batches = inner.queues().map(|(id, queue)| (id, queue.freeze()));
        let timers: Vec<_> = batches.filter(|(_, batch)| !batch.is_empty()).collect();
        let charge = self
            .budget()
            .charge(Purpose::Timers, timers.iter().map(|(_, batch)| batch.bytes()).sum());
        let flushed = Arc::<Flushed>::default();
        let frozen =
            Frozen { timers, state_count: inner.states.len(), flushed: flushed.clone(), charge };
        inner.frozen.push_back(Arc::new(frozen));
        self.publish(inner);
        self.ticket.request(Lane::Flush);
        flushed
    }

    /// Freezes if there is anything to flush.
    pub fn freeze_changes(&self, inner: &mut Inner) -> bool {
        let has_changes =
            inner.table.mutable_bytes() > 0 || inner.queues().any(|(_, queue)| queue.has_changes());
        has_changes.then(|| self.freeze(inner)).is_some()
    }

    /// Waits for a flush until the store stops or `check` fails.
    pub fn await_flush(
        &self,
        flushed: &Flushed,
        check: impl Fn() -> Result<()>,
    ) -> Result<Arc<Version>> {
        loop {
            check()?;
            let mut version = flushed.version.lock();
            if let Some(version) = &*version {
                return Ok(version.clone());
            }
            self.files.status.check()?;
            if self.ticket.is_manual() {
                drop(version);
                self.step(Lane::Flush);
            } else {
                flushed.done.wait_for(&mut version, Duration::from_millis(20));
            }
        }
    }

    /// Flushes the oldest frozen epoch, if there is one.
    pub fn flush(&self) -> Result<bool> {
        let _flushing = self.flushing.lock();
        self.tune(true);
        let mut inner = self.lock()?;
        let Some(frozen) = inner.frozen.front().cloned() else { return Ok(false) };
        let pages = inner.table.share_oldest_frozen();
        let layouts: Vec<Layout> =
            inner.states.iter().map(|state| state.layout(&[Compression::All])).collect();
        let shares = inner.tuning.shares;
        drop(inner);

        let records: Vec<&[u8]> = pages.iter().map(|page| page.records()).collect();
        let estimate =
            records.iter().map(|records| records.len()).sum::<usize>() + frozen.timer_bytes();
        // Sorting takes memory, which clean rows give up first.
        let mut charge =
            self.budget().charge(Purpose::Compaction, Changes::estimate_bytes(&records));
        self.budget().relieve(shares);
        let changes = Changes::collect(records, &frozen.timers, layouts.len());
        charge.resize(changes.bytes() + frozen.timer_bytes());
        self.budget().relieve(shares);
        // A large flush goes to several files, so that a rescale downloads little that it hides.
        let part_bytes = self.options.geometry.shard_bytes.div_ceil(2);
        let parts: Vec<_> = self.key_groups.split(estimate as u64 / part_bytes).collect();
        let (mut slices, mut bytes) = (vec![Vec::new(); layouts.len()], 0);
        for &part in &parts {
            let (runs, written) =
                self.files.write_somewhere((estimate / parts.len()) as u64, |tier| {
                    let geometry = self.options.geometry;
                    let output = Output::new(&self.files, tier, geometry, shares.filter_bytes);
                    changes.write(part, output, &layouts)
                })?;
            bytes += written;
            for (slices, run) in slices.iter_mut().zip(runs) {
                slices.extend(run.map(|run| Slice::new(run, part)));
            }
        }
        drop((changes, charge));
        drop(pages);

        self.files.counters.flushes.add(u64::from(bytes > 0));
        self.files.counters.flush_bytes.add(bytes);
        self.install(&frozen, slices)?;
        drop(frozen);
        self.budget().announce_relief();
        self.ticket.request(Lane::Compaction);
        self.ticket.request(Lane::Transfer);
        Ok(true)
    }

    fn install(&self, frozen: &Frozen, slices: Vec<Vec<Slice>>) -> Result<()> {
        let mut inner = self.lock()?;
        for (id, (state, newer)) in inner.states.iter_mut().zip(slices).enumerate() {
            let fired_before = fired_before(&frozen.timers, id);
            if !newer.is_empty() || fired_before != Position::FIRST {
                state.runs = state.runs.with(fired_before, newer);
                state.absences.clear();
            }
        }
        inner.queues().for_each(|(_, queue)| queue.mark_flushed());
        inner.table.mark_flushed();
        inner.frozen.pop_front();
        inner.trim_tick = 0;
        self.trim_values(&mut inner);
        self.note_depth(&inner);
        self.publish(&mut inner);
        let mut version = inner.version(self.key_groups);
        drop(inner);
        version.states.truncate(frozen.state_count);
        *frozen.flushed.version.lock() = Some(Arc::new(version));
        frozen.flushed.done.notify_all();
        Ok(())
    }
}
