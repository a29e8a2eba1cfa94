//! What a store shares with its background work, and what its lock guards.

use super::absences::Absences;
use super::admission::Admission;
use super::compact::Compactor;
use super::freeze::Frozen;
use crate::budget::{Budget, Gauges};
use crate::counters::{Counter, StateFigures};
use crate::files::Files;
use crate::memory::Table;
use crate::row::{Expiry, LifetimeClock};
use crate::timer::TimerQueue;
use crate::tuner::{MemoryTuning, StateTuning, Tuner};
use crate::version::{Filters, StateRuns, StateVersion, Version};
use crate::workers::Ticket;
use crate::{
    Clock, Error, KeyGroups, MAX_KEY_BYTES, Options, Result, Row, Shape, StateId, StateOptions,
};
use parking_lot::{Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::Arc;

pub(super) struct State {
    pub name: Arc<str>,
    pub shape: Shape,
    pub runs: Arc<StateRuns>,
    pub options: StateOptions,
    pub configured_epoch: u64,
    pub tuning: StateTuning,
    pub timers: Option<Box<TimerQueue>>,
    /// `hits` is not kept here: it is `reads` less `misses`.
    pub figures: StateFigures,
    pub misses: u64,
    pub admission: Admission,
    pub absences: Absences,
    /// The filters that say whether runs hold a row.
    pub row_filters: Filters,
}

impl State {
    pub fn new(
        core: &Core,
        table: &Table,
        name: Arc<str>,
        shape: Shape,
        runs: Arc<StateRuns>,
    ) -> Self {
        let queue = || {
            TimerQueue::new(
                core.budget(),
                !runs.slices.is_empty(),
                table.epoch(),
                table.flushed_epoch(),
            )
        };
        let options = &core.options;
        Self {
            timers: (shape == Shape::Timers).then(|| Box::new(queue())),
            name,
            shape,
            runs,
            options: StateOptions::default(),
            configured_epoch: 0,
            tuning: StateTuning::initial(options),
            figures: StateFigures::default(),
            misses: 0,
            admission: Admission::default(),
            absences: Absences::new(),
            row_filters: Filters(if shape == Shape::Value {
                options.point_filters
            } else {
                options.row_filters
            }),
        }
    }

    #[inline]
    pub fn require(&self, shapes: &[Shape]) -> Result<()> {
        if shapes.contains(&self.shape) { Ok(()) } else { Err(self.wrong_shape(shapes)) }
    }

    #[cold]
    fn wrong_shape(&self, shapes: &[Shape]) -> Error {
        Error::Invalid(format!(
            "state {:?} has the shape {:?}, not {shapes:?}",
            self.name, self.shape
        ))
    }

    #[inline]
    pub fn limit(&self, what: &str, len: usize, limit: usize) -> Result<()> {
        if len <= limit { Ok(()) } else { Err(self.too_long(what, len, limit)) }
    }

    #[cold]
    fn too_long(&self, what: &str, len: usize, limit: usize) -> Error {
        let (name, mebibytes) = (&self.name, limit >> 20);
        Error::Limit(format!(
            "state {name:?} refuses a {what} of {len} bytes: the limit is {mebibytes} MiB"
        ))
    }

    pub fn expiry(&self, flushed_epoch: u64, now: i64) -> Expiry {
        // A snapshot that was frozen before the TTL came may describe the values as having no time.
        let applies = flushed_epoch + 1 >= self.configured_epoch && self.shape != Shape::Timers;
        Expiry { shape: self.shape, ttl_millis: self.options.ttl_millis.filter(|_| applies), now }
    }

    pub fn life_millis(&self) -> Option<i64> {
        self.options.ttl_millis.or(self.options.lifetime_millis)
    }
}

pub(super) struct Inner {
    pub table: Table,
    pub states: Vec<State>,
    /// The epochs that await their flush, oldest first.
    pub frozen: VecDeque<Arc<Frozen>>,
    pub next_sequence: u64,
    pub tuning: MemoryTuning,
    /// Where dropping value rows past their cap goes on.
    pub trim_tick: u64,
    /// This store's part of the budget's count.
    pub published_values: u64,
}

impl Inner {
    #[inline]
    pub fn state(&mut self, id: StateId) -> Result<&mut State> {
        self.states
            .get_mut(usize::from(id.0))
            .ok_or_else(|| Error::Invalid(format!("there is no {id:?}")))
    }

    pub fn queues(&mut self) -> impl Iterator<Item = (u16, &mut TimerQueue)> {
        (0..)
            .zip(&mut self.states)
            .filter_map(|(id, state)| Some((id, state.timers.as_deref_mut()?)))
    }

    pub fn version(&self, key_groups: KeyGroups) -> Version {
        let state = |state: &State| StateVersion {
            name: state.name.clone(),
            shape: state.shape,
            runs: state.runs.clone(),
        };
        Version {
            key_groups,
            states: self.states.iter().map(state).collect(),
            next_sequence: self.next_sequence,
        }
    }
}

pub(super) struct Core {
    pub inner: Mutex<Inner>,
    pub files: Arc<Files>,
    pub clock: Arc<dyn Clock>,
    pub lifetimes: LifetimeClock,
    pub ticket: Arc<Ticket>,
    pub options: Options,
    pub key_groups: KeyGroups,
    pub label: String,
    pub gauges: Gauges,
    /// The most runs that one read may have to consult.
    pub depth: Counter,
    /// Each lane's lock is held for a whole step, and is taken before the store's.
    pub flushing: Mutex<()>,
    pub compacting: Mutex<Compactor>,
    /// Holds when transfers may go on after a failure, and when heat last faded.
    pub transferring: Mutex<(i64, i64)>,
    pub tuner: Mutex<Tuner>,
}

impl Core {
    pub fn new(
        files: Arc<Files>,
        clock: Arc<dyn Clock>,
        ticket: Arc<Ticket>,
        options: Options,
        key_groups: KeyGroups,
        label: String,
        seed: u64,
    ) -> Self {
        let now = clock.now_millis();
        let inner = Inner {
            table: Table::new(&files.budget, options.geometry),
            states: Vec::new(),
            frozen: VecDeque::new(),
            next_sequence: 0,
            tuning: MemoryTuning::initial(&options, files.budget.limit()),
            trim_tick: 0,
            published_values: 0,
        };
        Self {
            inner: Mutex::new(inner),
            files,
            lifetimes: LifetimeClock::new(clock.clone()),
            clock,
            ticket,
            options,
            key_groups,
            label,
            gauges: Gauges::default(),
            depth: Counter::default(),
            flushing: Mutex::default(),
            compacting: Mutex::new(Compactor::new(seed, now)),
            transferring: Mutex::new((i64::MIN, now)),
            tuner: Mutex::new(Tuner::new(now)),
        }
    }

    #[inline]
    pub fn budget(&self) -> &Arc<Budget> {
        &self.files.budget
    }

    #[inline(always)]
    pub fn lock(&self) -> Result<MutexGuard<'_, Inner>> {
        self.files.status.check()?;
        Ok(self.inner.lock())
    }

    /// Locks the store for a call on `row`, which is refused unless its state has one of `shapes`.
    #[inline(always)]
    pub fn lock_for(&self, row: Row, shapes: &[Shape]) -> Result<MutexGuard<'_, Inner>> {
        let mut inner = self.lock()?;
        let state = inner.state(row.state)?;
        state.require(shapes)?;
        state.limit("key", row.key.len(), MAX_KEY_BYTES)?;
        if !self.key_groups.contains(row.key_group) {
            return Err(self.foreign_key_group(state, row.key_group));
        }
        Ok(inner)
    }

    #[cold]
    fn foreign_key_group(&self, state: &State, key_group: u16) -> Error {
        let (name, KeyGroups { first, last }) = (&state.name, self.key_groups);
        Error::Invalid(format!(
            "state {name:?} holds key groups {first} to {last}, not {key_group}"
        ))
    }

    pub fn note_depth(&self, inner: &Inner) {
        self.depth
            .set(inner.states.iter().map(|state| state.runs.depth()).max().unwrap_or(0) as u64);
    }

    /// Waits for the steps that are under way, then frees all that only the store holds.
    pub fn close(&self) {
        let _lanes = (self.flushing.lock(), self.compacting.lock(), self.transferring.lock());
        let mut inner = self.inner.lock();
        let states = std::mem::take(&mut inner.states);
        inner.table = Table::new(self.budget(), self.options.geometry);
        inner.frozen.clear();
        self.publish(&mut inner);
        drop(inner);
        self.gauges.wanted_filter_bytes.set(0);
        drop(states);
        self.files.close();
    }
}
