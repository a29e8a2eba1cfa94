//! The time by which reads judge a cell's own expiry. A cell that one read found expired stays so
//! even if the machine's clock is set back: writes rely on that, and leave no tombstone over it.
//!
//! What is remembered is the latest expiry that a read saw pass, and not the latest time. So a clock
//! that was briefly years ahead does not hold up expiry for years.

use super::NEVER;
use crate::Clock;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

pub(crate) struct LifetimeClock {
    clock: Arc<dyn Clock>,
    expired_until: Arc<AtomicI64>,
}

/// A [`LifetimeClock`] that stands still, for a view.
#[derive(Clone)]
pub(crate) struct Moment {
    now: i64,
    expired_until: Arc<AtomicI64>,
}

#[inline]
fn has_passed(expiry: i64, now: i64, expired_until: &AtomicI64) -> bool {
    if expiry <= now && expiry > expired_until.load(Relaxed) {
        expired_until.fetch_max(expiry, Relaxed);
    }
    expiry <= now
}

impl LifetimeClock {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { clock, expired_until: Arc::new(i64::MIN.into()) }
    }

    #[inline]
    pub fn now(&self) -> i64 {
        self.clock.now_millis().max(self.expired_until())
    }

    #[inline]
    pub fn has_passed(&self, expiry: i64) -> bool {
        expiry != NEVER && has_passed(expiry, self.now(), &self.expired_until)
    }

    #[inline]
    pub fn expired_until(&self) -> i64 {
        self.expired_until.load(Relaxed)
    }

    pub fn restore(&self, expired_until: i64) {
        self.expired_until.fetch_max(expired_until, Relaxed);
    }

    pub fn moment(&self) -> Moment {
        Moment { now: self.now(), expired_until: self.expired_until.clone() }
    }
}

impl Moment {
    /// One at which nothing has expired.
    pub fn earliest() -> Self {
        Self { now: i64::MIN, expired_until: Arc::default() }
    }

    #[inline]
    pub fn has_passed(&self, expiry: i64) -> bool {
        expiry != NEVER && has_passed(expiry, self.now, &self.expired_until)
    }
}
