//! The timer queues of a store.

use super::Store;
use super::core::{Inner, State};
use crate::row::key_group_of;
use crate::timer::{Head, Position, Refill, TimerQueue};
use crate::{Result, Row, Shape, StateId};
use parking_lot::MutexGuard;

/// A freeze copies the changed timers, so there must never be enough to make a checkpoint pause.
const MAX_CHANGED_TIMERS: usize = 1 << 19;

impl State {
    #[inline]
    fn queue(&mut self) -> Result<&mut TimerQueue> {
        self.require(&[Shape::Timers])?;
        Ok(self.timers.as_deref_mut().expect("a state of timers has a queue"))
    }
}

impl Store {
    /// Adds a timer, which is the row's key, unless it is there. Returns whether the head may have changed.
    #[inline]
    pub fn add_timer(&self, row: Row) -> Result<bool> {
        self.change_timer(row, TimerQueue::add)
    }

    /// Removes a timer if it is there. Returns whether the head may have changed.
    #[inline]
    pub fn remove_timer(&self, row: Row) -> Result<bool> {
        self.change_timer(row, TimerQueue::remove)
    }

    #[inline]
    fn change_timer(
        &self,
        row: Row,
        change: impl FnOnce(&mut TimerQueue, Position, &[u8]) -> bool,
    ) -> Result<bool> {
        let position = Position::of(row.key_group, row.key);
        let mut inner = self.core.lock_for(row, &[Shape::Timers])?;
        let state = inner.state(row.state)?;
        state.figures.writes += 1;
        let queue = state.queue()?;
        let head_changed = change(queue, position, row.key);
        if queue.changed_count() >= MAX_CHANGED_TIMERS {
            self.core.freeze(&mut inner);
        } else if queue.grew() {
            self.core.make_room(inner)?;
        }
        Ok(head_changed)
    }

    /// Appends the first timer to `out`, and returns its key group.
    #[inline]
    pub fn peek_timer(&self, state: StateId, out: &mut Vec<u8>) -> Result<Option<u16>> {
        self.with_head(state, |inner| {
            let head = inner.state(state)?.queue()?.head();
            let Head::Timer(position, element) = head else { return Ok(None) };
            out.extend_from_slice(element);
            Ok(Some(key_group_of(position.place)))
        })
    }

    /// Removes the first timer. Returns whether there was one.
    #[inline]
    pub fn poll_timer(&self, state: StateId) -> Result<bool> {
        self.with_head(state, |inner| {
            let state = inner.state(state)?;
            state.figures.writes += 1;
            let queue = state.queue()?;
            if !matches!(queue.head(), Head::Timer(..)) {
                return Ok(false);
            }
            queue.fire();
            Ok(true)
        })
    }

    /// Acts once the head of the queue is known.
    #[inline]
    fn with_head<T>(&self, id: StateId, act: impl FnOnce(&mut Inner) -> Result<T>) -> Result<T> {
        let (mut inner, mut has_refilled) = (self.core.lock()?, false);
        while matches!(inner.state(id)?.queue()?.head(), Head::Unknown) {
            (inner, has_refilled) = (self.refill(inner, id)?, true);
        }
        let result = act(&mut inner);
        // Only now, since making room may shed what was just read.
        if has_refilled {
            self.core.relieve(inner);
        }
        result
    }

    #[cold]
    fn refill<'a>(
        &'a self,
        mut inner: MutexGuard<'a, Inner>,
        id: StateId,
    ) -> Result<MutexGuard<'a, Inner>> {
        let state = inner.state(id)?;
        let (runs, mut refill) = (state.runs.clone(), Refill::plan(state.queue()?));
        drop(inner);
        let bytes = self.core.budget().limit() / 64;
        let count = (bytes / 128).max(16).min(self.core.options.geometry.timer_batch);
        refill.read(&runs, self.core.key_groups, count.max(1), bytes)?;
        drop(runs);
        self.core.files.counters.timer_refills.add(1);
        let mut inner = self.core.lock()?;
        refill.apply(inner.state(id)?.queue()?);
        Ok(inner)
    }
}
