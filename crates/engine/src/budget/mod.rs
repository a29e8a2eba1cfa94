//! One limit on the memory of all stores in a slot. Every allocation that grows with the state is
//! charged here, by purpose.
//!
//! Charging never fails or waits, so it is safe under a store's lock. Whoever grew then restores
//! the limit with no lock held (see `pressure`); the headroom below the limit covers that gap.

#[allow(unsafe_code)]
mod heap;
mod pressure;
#[allow(unsafe_code)]
mod segment;

use crate::counters::Counter;
use crate::files::PageCache;
use parking_lot::{Condvar, Mutex};
pub(crate) use pressure::{Gauges, Shares, Tenant};
use segment::Pool;
pub(crate) use segment::{SEGMENT_BYTES, Segment, prefetch};
use std::sync::{Arc, OnceLock, Weak};

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Segments,
    Spare,
    Index,
    Timers,
    Filters,
    Compaction,
    Transfer,
}

const PURPOSES: [&str; 7] =
    ["segments", "spare", "index", "timers", "filters", "compaction", "transfer"];

#[derive(Default)]
struct Accounts {
    used: [Counter; PURPOSES.len()],
    /// Lasting memory that was freed since the heap was last trimmed.
    untrimmed: Counter,
}

impl Accounts {
    fn of(&self, purpose: Purpose) -> &Counter {
        &self.used[purpose as usize]
    }

    fn total(&self) -> usize {
        self.used.iter().map(Counter::get).sum::<u64>() as usize
    }
}

/// The memory that the stores of one slot share.
pub struct Budget {
    limit: usize,
    accounts: Arc<Accounts>,
    pool: Arc<Pool>,
    tenants: Mutex<Vec<Weak<dyn Tenant>>>,
    /// Signalled when a flush ends, since that makes segments evictable.
    relief: Condvar,
    /// Orders segments by age across stores.
    ticks: std::sync::atomic::AtomicU64,
    pub(crate) page_cache: OnceLock<PageCache>,
    /// The local disk space of the stores, which share a quota as they share memory.
    pub(crate) local_bytes: Counter,
    /// The value rows that the stores keep although they are on disk.
    pub(crate) cached_values: Counter,
}

impl Budget {
    /// A budget of `limit_bytes`. Memory is taken from the system only as it is used.
    pub fn new(limit_bytes: usize) -> Arc<Self> {
        heap::limit_hoarding();
        let accounts = Arc::<Accounts>::default();
        Arc::new(Self {
            limit: limit_bytes,
            pool: Arc::new(Pool::new(accounts.clone(), limit_bytes)),
            accounts,
            tenants: Mutex::default(),
            relief: Condvar::new(),
            ticks: Default::default(),
            page_cache: OnceLock::new(),
            local_bytes: Counter::default(),
            cached_values: Counter::default(),
        })
    }

    /// The limit in bytes.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The bytes in use, by purpose.
    pub fn usage(&self) -> Vec<(&'static str, u64)> {
        PURPOSES.into_iter().zip(self.accounts.used.iter().map(Counter::get)).collect()
    }

    /// Counts a buffer of the host's until the charge is dropped.
    pub fn charge_transfer(&self, bytes: usize) -> Charge {
        self.charge(Purpose::Transfer, bytes)
    }

    pub(crate) fn charge(&self, purpose: Purpose, bytes: usize) -> Charge {
        self.accounts.of(purpose).add(bytes as u64);
        Charge { accounts: self.accounts.clone(), purpose, bytes }
    }

    pub(crate) fn used(&self, purpose: Purpose) -> usize {
        self.accounts.of(purpose).get() as usize
    }

    /// A segment, or a longer extent if `bytes` needs one. It may hold old bytes.
    pub(crate) fn segment(&self, purpose: Purpose, bytes: usize) -> Segment {
        self.pool.take(purpose, bytes)
    }

    /// Returns freed memory to the system once there is enough. It takes a moment, so tasks leave it
    /// to the workers.
    pub(crate) fn trim_heap(&self) {
        if self.accounts.untrimmed.get() as usize >= (self.limit / 32).max(1 << 20) {
            self.accounts.untrimmed.set(0);
            heap::trim();
        }
    }

    pub(crate) fn tick(&self) -> u64 {
        self.ticks.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
    }

    /// The unit in which files are written. Large, aligned writes let the kernel cache a file in
    /// large pages, which makes writing it and every later read cheaper.
    pub(crate) fn write_bytes(&self) -> usize {
        1 << (self.limit / 64).clamp(16 << 10, 256 << 10).ilog2()
    }

    /// The size for a buffer of sequential reads.
    pub(crate) fn buffer_bytes(&self) -> usize {
        (self.limit / 512).clamp(16 << 10, 256 << 10)
    }
}

/// Memory that counts against a [`Budget`] until this is dropped.
pub struct Charge {
    accounts: Arc<Accounts>,
    purpose: Purpose,
    bytes: usize,
}

impl Charge {
    /// Changes the amount.
    pub fn resize(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.accounts.of(self.purpose).add((bytes as u64).wrapping_sub(self.bytes as u64));
            if bytes < self.bytes && !matches!(self.purpose, Purpose::Transfer) {
                self.accounts.untrimmed.add((self.bytes - bytes) as u64);
            }
            self.bytes = bytes;
        }
    }

    /// The amount.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.resize(0);
    }
}
