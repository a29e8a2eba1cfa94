//! Brings the stores of a slot back under their budget, at the cost of whichever holds the oldest
//! or the most: an idle store gives its memory to a busy one.
//!
//! Callers hold no store's lock.

use super::{Budget, Purpose, SEGMENT_BYTES};
use crate::counters::Counter;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// What a store publishes so that others need not lock it to choose.
#[derive(Default)]
pub(crate) struct Gauges {
    pub mutable_bytes: Counter,
    pub frozen_bytes: Counter,
    pub timer_bytes: Counter,
    /// The tick of the segment that the store would evict, plus one. Zero if it has none.
    pub next_victim: Counter,
    /// The memory that all its filters and indexes would take.
    pub wanted_filter_bytes: Counter,
}

/// A store, as the budget sees it. Each action only tries the store's lock, and says if it helped.
pub(crate) trait Tenant: Send + Sync {
    fn gauges(&self) -> &Gauges;
    fn try_freeze(&self) -> bool;
    fn try_evict(&self) -> bool;
    fn try_shed_timers(&self) -> bool;
    /// Flushes on the calling thread if there are no background threads.
    fn assist(&self) -> bool;
}

/// How the budget is split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shares {
    /// Changed rows are frozen when they reach this. As much again may be waiting for its flush.
    pub mutable_bytes: usize,
    pub filter_bytes: usize,
}

fn total(tenants: &[Arc<dyn Tenant>], gauge: fn(&Gauges) -> &Counter) -> usize {
    tenants.iter().map(|tenant| gauge(tenant.gauges()).get() as usize).sum()
}

/// Acts on the first tenant that lets it, by ascending rank. A gauge of zero rules a tenant out.
fn first_of(
    tenants: &[Arc<dyn Tenant>],
    gauge: fn(&Gauges) -> &Counter,
    rank: fn(u64) -> u64,
    act: fn(&dyn Tenant) -> bool,
) -> bool {
    let gauged = tenants.iter().map(|tenant| (gauge(tenant.gauges()).get(), tenant));
    let mut ranked: Vec<_> = gauged.filter(|(value, _)| *value > 0).collect();
    ranked.sort_by_key(|(value, _)| rank(*value));
    ranked.into_iter().any(|(_, tenant)| act(&**tenant))
}

impl Budget {
    pub(crate) fn admit(&self, tenant: Weak<dyn Tenant>) {
        let mut tenants = self.tenants.lock();
        tenants.retain(|tenant| tenant.strong_count() > 0);
        tenants.push(tenant);
    }

    fn tenants(&self) -> Vec<Arc<dyn Tenant>> {
        self.tenants.lock().iter().filter_map(Weak::upgrade).collect()
    }

    fn needed(&self) -> usize {
        self.accounts.total().saturating_sub(self.used(Purpose::Spare))
    }

    /// Whether eviction has failed to keep the limit, so that reads should not add to memory.
    pub(crate) fn is_exceeded(&self) -> bool {
        self.needed() > self.limit
    }

    /// The memory that all filters and indexes of all stores would take.
    pub(crate) fn wanted_filter_bytes(&self) -> usize {
        total(&self.tenants(), |gauges| &gauges.wanted_filter_bytes)
    }

    /// The share of `bytes` for filters that falls to a store which wants `wanted`.
    pub(crate) fn filter_allowance(&self, bytes: usize, wanted: usize) -> usize {
        let all = self.wanted_filter_bytes().max(wanted).max(1);
        (bytes as u128 * wanted as u128 / all as u128) as usize
    }

    /// Frees what can be freed at once. Returns false if a writer should wait for a flush.
    pub(crate) fn relieve(&self, shares: Shares) -> bool {
        let tenants = self.tenants();
        let freeze = || first_of(&tenants, |g| &g.mutable_bytes, |n| !n, |t| t.try_freeze());
        let evict = || first_of(&tenants, |g| &g.next_victim, |n| n, |t| t.try_evict());
        let shed = || first_of(&tenants, |g| &g.timer_bytes, |n| !n, |t| t.try_shed_timers());
        let mutable = || total(&tenants, |gauges| &gauges.mutable_bytes);
        let frozen = || total(&tenants, |gauges| &gauges.frozen_bytes);

        // Each store needs a segment to write in, however small the budget.
        let least_mutable = tenants.len() * SEGMENT_BYTES;
        let mutable_limit = shares.mutable_bytes.max(least_mutable);
        if mutable() > mutable_limit {
            freeze();
        }
        let target = self.limit - (self.limit / 32).max(4 * SEGMENT_BYTES).min(self.limit / 4);
        while self.needed() > target {
            let timers_first = self.used(Purpose::Timers) > self.limit / 4;
            if !(timers_first && shed() || evict() || shed()) {
                break;
            }
        }
        while self.accounts.total() > self.limit && self.pool.trim() {}

        if self.is_exceeded() && frozen() == 0 && mutable() > least_mutable.max(mutable_limit / 4) {
            freeze();
        }
        frozen() == 0 || !self.is_exceeded() && mutable() + frozen() <= 2 * mutable_limit
    }

    /// Waits a moment for a flush to end.
    pub(crate) fn await_relief(&self) {
        if !self.tenants().iter().any(|tenant| tenant.assist()) {
            self.relief.wait_for(&mut self.tenants.lock(), Duration::from_millis(2));
        }
    }

    pub(crate) fn announce_relief(&self) {
        self.relief.notify_all();
    }
}
