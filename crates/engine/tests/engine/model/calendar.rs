//! The clock, and which cells it has let go.

use std::sync::Arc;

use parking_lot::Mutex;
use thalweg_engine::{Clock, ManualClock};

use super::catalog::STATE_COUNT;
use super::contents::Cell;

pub const START_MILLIS: i64 = 4_000_000_000_000;

pub struct Calendar {
    pub clock: Arc<ManualClock>,
    states: Mutex<[Horizon; STATE_COUNT]>,
}

#[derive(Clone, Copy, Default)]
struct Horizon {
    /// The TTL that a running store enforces.
    ttl_millis: Option<i64>,
    /// The latest time of last access that any store has had the right to drop.
    expired_until: i64,
}

impl Calendar {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { clock: Arc::new(ManualClock::new(START_MILLIS)), states: Mutex::default() })
    }

    pub fn now(&self) -> i64 {
        self.clock.now_millis()
    }

    pub fn advance(&self, millis: i64) {
        let mut states = self.states.lock();
        let now = self.now() + millis;
        for state in states.iter_mut() {
            if let Some(ttl) = state.ttl_millis {
                state.expired_until = state.expired_until.max(now - ttl);
            }
        }
        self.clock.set(now);
    }

    pub fn enforce(&self, state: usize, ttl_millis: i64) {
        self.states.lock()[state].ttl_millis = Some(ttl_millis);
        self.advance(0);
    }

    /// After a restart nothing expires by TTL until its state is registered again.
    pub fn suspend(&self) {
        for state in self.states.lock().iter_mut() {
            state.ttl_millis = None;
        }
    }

    /// The judge of a read of `state` that began at `since` and has just ended.
    pub fn judge(&self, state: usize, since: i64) -> Judge {
        Judge { since, now: self.now(), expired_until: self.states.lock()[state].expired_until }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Forbidden,
    Optional,
    Required,
}

#[derive(Clone, Copy)]
pub struct Judge {
    since: i64,
    now: i64,
    expired_until: i64,
}

impl Judge {
    pub fn cell(&self, cell: &Cell) -> Presence {
        match (cell.expires_at, cell.accessed_at) {
            (Some(expiry), _) if expiry <= self.since => Presence::Forbidden,
            (Some(expiry), _) if expiry <= self.now => Presence::Optional,
            (_, Some(access)) if access <= self.expired_until => Presence::Optional,
            _ => Presence::Required,
        }
    }

    /// Whether at least one of `cells` is there.
    pub fn any<'a>(&self, cells: impl IntoIterator<Item = &'a Cell>) -> Presence {
        let mut best = Presence::Forbidden;
        for cell in cells {
            best = best.max(self.cell(cell));
            if best == Presence::Required {
                break;
            }
        }
        best
    }
}

impl Presence {
    pub fn allows(self, present: bool) -> bool {
        self == Self::Optional || present == (self == Self::Required)
    }
}
