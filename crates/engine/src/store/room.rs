//! The store's side of the budget: it publishes what it holds, gives memory up when asked, and makes
//! its writer wait while flushes or compactions are behind.

use super::core::{Core, Inner};
use crate::Result;
use crate::budget::{Gauges, Shares, Tenant};
use crate::workers::{Job, Lane};
use parking_lot::MutexGuard;
use std::time::{Duration, Instant};

/// Writes wait while a read could have to consult more runs than this.
const MAX_DEPTH: u64 = 96;
/// A busy store lets go of its lock between calls, so a short try nearly always succeeds.
const TRY_LOCK_FOR: Duration = Duration::from_millis(1);

impl Core {
    #[inline]
    pub fn after_write(&self, inner: MutexGuard<Inner>) -> Result<()> {
        if inner.table.grew() { self.make_room(inner) } else { Ok(()) }
    }

    /// Reads never wait.
    pub fn after_load(&self, mut inner: MutexGuard<Inner>) {
        self.trim_values(&mut inner);
        if inner.table.grew() {
            self.relieve(inner);
        }
    }

    /// Lets go of the lock and frees what can be freed at once.
    pub fn relieve(&self, mut inner: MutexGuard<Inner>) -> (Shares, bool) {
        inner.table.settle();
        self.publish(&mut inner);
        let shares = inner.tuning.shares;
        drop(inner);
        (shares, self.budget().relieve(shares))
    }

    #[inline(never)]
    pub fn make_room(&self, inner: MutexGuard<Inner>) -> Result<()> {
        let (shares, mut has_room) = self.relieve(inner);
        if has_room && self.depth.get() <= MAX_DEPTH {
            return Ok(());
        }
        // Counted as it goes, so that a stall which does not end is seen too.
        let mut counted_at = Instant::now();
        let mut count_and_check = || {
            let waited = std::mem::replace(&mut counted_at, Instant::now()).elapsed();
            self.files.counters.stall_millis.add(waited.as_micros() as u64);
            self.files.status.check()
        };
        while !has_room {
            count_and_check()?;
            self.budget().await_relief();
            has_room = self.budget().relieve(shares);
        }
        while self.depth.get() > MAX_DEPTH {
            count_and_check()?;
            if !self.ticket.is_manual() {
                std::thread::sleep(Duration::from_millis(5));
            } else if !self.step(Lane::Compaction) {
                break;
            }
        }
        count_and_check()
    }

    pub fn publish(&self, inner: &mut Inner) {
        let (mut timer_bytes, mut changed_bytes) = (0, 0);
        for (_, queue) in inner.queues() {
            queue.settle();
            timer_bytes += queue.bytes();
            changed_bytes += queue.changed_bytes();
        }
        let batch_bytes: usize = inner.frozen.iter().map(|frozen| frozen.timer_bytes()).sum();
        // A store that has stopped flushes no more, and nobody may wait for it.
        let is_running = u64::from(self.files.status.check().is_ok());
        self.gauges
            .mutable_bytes
            .set((inner.table.mutable_bytes() + changed_bytes) as u64 * is_running);
        self.gauges
            .frozen_bytes
            .set((inner.table.frozen_bytes() + batch_bytes) as u64 * is_running);
        self.gauges.timer_bytes.set(timer_bytes as u64);
        self.gauges.next_victim.set(inner.table.oldest_clean_tick().map_or(0, |tick| tick + 1));
        self.publish_values(inner);
    }

    fn publish_values(&self, inner: &mut Inner) {
        let values = inner.table.clean_values();
        let before = std::mem::replace(&mut inner.published_values, values);
        self.budget().cached_values.add(values.wrapping_sub(before));
    }

    /// Drops the oldest clean value rows while there are more than the user allows.
    pub fn trim_values(&self, inner: &mut Inner) {
        let Some(cap) =
            (if self.options.value_cache { self.options.value_cache_rows } else { Some(0) })
        else {
            return;
        };
        self.publish_values(inner);
        while inner.table.clean_values() > 0 && self.budget().cached_values.get() > cap {
            inner.trim_tick =
                inner.table.purge(inner.trim_tick, |record| record.is_value()).unwrap_or(0);
            self.publish_values(inner);
        }
    }

    fn try_act(&self, act: impl FnOnce(&mut Inner) -> bool) -> bool {
        let Some(mut inner) = self.inner.try_lock_for(TRY_LOCK_FOR) else { return false };
        let has_helped = act(&mut inner);
        self.publish(&mut inner);
        has_helped
    }
}

impl Tenant for Core {
    fn gauges(&self) -> &Gauges {
        &self.gauges
    }

    fn try_freeze(&self) -> bool {
        self.try_act(|inner| self.files.status.check().is_ok() && self.freeze_changes(inner))
    }

    fn try_evict(&self) -> bool {
        self.try_act(|inner| {
            let has_evicted = inner.table.evict();
            inner.table.settle_directories();
            self.files.counters.evictions.add(has_evicted.into());
            has_evicted
        })
    }

    fn try_shed_timers(&self) -> bool {
        self.try_act(|inner| inner.queues().any(|(_, queue)| queue.shed()))
    }

    fn assist(&self) -> bool {
        self.ticket.is_manual() && self.step(Lane::Flush)
    }
}
