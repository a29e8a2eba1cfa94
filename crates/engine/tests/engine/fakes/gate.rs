//! Holds other threads at a chosen point for as long as a test needs them there.

use std::collections::HashSet;
use std::thread::{self, ThreadId};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Gate {
    state: Mutex<GateState>,
    changed: Condvar,
}

#[derive(Default)]
struct GateState {
    closed: bool,
    callers: HashSet<ThreadId>,
}

/// Opens its gate when dropped, also when the test fails.
pub struct Closed<'a>(&'a Gate);

impl Gate {
    pub fn close(&self) -> Closed<'_> {
        self.state.lock().closed = true;
        Closed(self)
    }

    pub fn pass(&self) {
        let mut state = self.state.lock();
        while state.closed {
            state.callers.insert(thread::current().id());
            self.changed.notify_all();
            self.changed.wait(&mut state);
        }
    }
}

impl Closed<'_> {
    pub fn await_caller(&self) {
        self.await_callers(1);
    }

    pub fn await_callers(&self, count: usize) {
        let mut state = self.0.state.lock();
        self.0.changed.wait_while_for(&mut state, |state| state.callers.len() < count, PATIENCE);
        assert!(state.callers.len() >= count, "only {:?} came to the gate", state.callers);
    }
}

impl Drop for Closed<'_> {
    fn drop(&mut self) {
        *self.0.state.lock() = GateState::default();
        self.0.changed.notify_all();
    }
}
