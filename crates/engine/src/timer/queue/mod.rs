//! The timers of one state that are in memory.
//!
//! Memory holds every live timer before the horizon, and every change that is not flushed. Firing
//! a stored timer leaves no tombstone: the head is the least live timer, so all that the existing
//! runs hold before it is dead, and a cursor on each says so. A timer that is added behind it later
//! goes to a newer run, which that cursor does not cover.

mod footprint;

use super::schedule::{Rank, Schedule};
use super::{Position, TimerBatch};
use crate::budget::{Budget, Charge, Purpose};
use crate::row::mix;
use hashbrown::HashTable;
use slab::Slab;
use smallvec::SmallVec;
use std::collections::VecDeque;

pub(super) struct Timer {
    position: Position,
    element: SmallVec<[u8; 48]>,
    /// The epoch of its last change; zero if it came from a run.
    epoch: u64,
    /// Its index in `changed`, while `epoch` is the current one.
    change: u32,
    is_live: bool,
    /// A run, or a frozen batch, may hold it as live.
    may_be_stored: bool,
}

impl Timer {
    #[inline]
    fn rank(&self) -> Rank {
        (self.position, xxhash_rust::xxh3::xxh3_64(&self.element) as u32)
    }
}

pub(crate) enum Head<'a> {
    Timer(Position, &'a [u8]),
    Empty,
    /// The runs may hold an earlier timer than memory does.
    Unknown,
}

pub(crate) struct TimerQueue {
    timers: Slab<Timer>,
    set: HashTable<u32>,
    schedule: Schedule,
    /// The timers that changed in this epoch.
    changed: Vec<u32>,
    /// Removed timers whose tombstones are frozen; they hide their stored twins until the flush.
    graves: Vec<u32>,
    pub(super) horizon: Position,
    epoch: u64,
    flushed_epoch: u64,
    /// The last timer fired in this epoch, at `fired_before`, if it needed a tombstone.
    last_fired: Option<u32>,
    fired_before: Position,
    /// `fired_before` of each frozen epoch.
    frozen_fired: VecDeque<Position>,
    long_element_bytes: usize,
    /// The slab's memory is in use up to here.
    peak_len: usize,
    /// Rises whenever a refill that is under way may have become wrong.
    pub(super) revision: u64,
    charge: Charge,
}

#[inline]
fn hash(position: Position) -> u64 {
    mix(position.place ^ mix(position.order))
}

impl TimerQueue {
    pub fn new(budget: &Budget, has_runs: bool, epoch: u64, flushed_epoch: u64) -> Self {
        Self {
            timers: Slab::new(),
            set: HashTable::new(),
            schedule: Schedule::default(),
            changed: Vec::new(),
            graves: Vec::new(),
            horizon: if has_runs { Position::FIRST } else { Position::END },
            epoch,
            flushed_epoch,
            last_fired: None,
            fired_before: Position::FIRST,
            frozen_fired: (flushed_epoch + 1..epoch).map(|_| Position::FIRST).collect(),
            long_element_bytes: 0,
            peak_len: 0,
            revision: 0,
            charge: budget.charge(Purpose::Timers, 0),
        }
    }

    #[inline]
    pub(super) fn find(&self, position: Position, element: &[u8]) -> Option<u32> {
        let is_it = |id: &u32| {
            let timer = &self.timers[*id as usize];
            timer.position == position && timer.element.as_slice() == element
        };
        self.set.find(hash(position), is_it).copied()
    }

    #[inline]
    fn insert(&mut self, timer: Timer) -> u32 {
        let (position, is_live) = (timer.position, timer.is_live);
        self.long_element_bytes += if timer.element.spilled() { timer.element.len() } else { 0 };
        let id = self.timers.insert(timer) as u32;
        self.peak_len = self.peak_len.max(self.timers.len());
        self.set.insert_unique(hash(position), id, |id| hash(self.timers[*id as usize].position));
        if is_live {
            self.schedule.insert(id, position, || self.timers[id as usize].rank());
        }
        id
    }

    #[inline]
    fn create(
        &mut self,
        position: Position,
        element: &[u8],
        is_live: bool,
        may_be_stored: bool,
    ) -> u32 {
        let element = SmallVec::from_slice(element);
        self.insert(Timer { position, element, epoch: 0, change: 0, is_live, may_be_stored })
    }

    /// Adds a timer that a run holds, unless memory knows better.
    pub(super) fn load(&mut self, position: Position, element: &[u8]) {
        if self.find(position, element).is_none() {
            self.create(position, element, true, true);
        }
    }

    /// Frees a timer that is not scheduled.
    #[inline]
    fn free(&mut self, id: u32) {
        let timer = self.timers.remove(id as usize);
        self.long_element_bytes -= if timer.element.spilled() { timer.element.len() } else { 0 };
        self.set
            .find_entry(hash(timer.position), |held| *held == id)
            .expect("it is in the set")
            .remove();
        self.last_fired.take_if(|last| *last == id);
        if timer.epoch == self.epoch {
            self.changed.swap_remove(timer.change as usize);
            if let Some(moved) = self.changed.get(timer.change as usize) {
                self.timers[*moved as usize].change = timer.change;
            }
        }
    }

    #[inline]
    fn mark_changed(&mut self, id: u32) {
        let timer = &mut self.timers[id as usize];
        if timer.epoch != self.epoch {
            (timer.epoch, timer.change) = (self.epoch, self.changed.len() as u32);
            self.changed.push(id);
        }
    }

    #[inline]
    fn first(&mut self) -> Option<u32> {
        self.schedule.first(|id| self.timers[id as usize].rank())
    }

    /// Returns whether the head may have changed. Adding a timer again changes nothing.
    #[inline]
    pub fn add(&mut self, position: Position, element: &[u8]) -> bool {
        let id = match self.find(position, element) {
            Some(id) if self.timers[id as usize].is_live => return false,
            Some(id) => {
                self.timers[id as usize].is_live = true;
                self.schedule.insert(id, position, || self.timers[id as usize].rank());
                id
            }
            None => self.create(position, element, true, position >= self.horizon),
        };
        self.mark_changed(id);
        self.first() == Some(id)
    }

    /// Returns whether the head may have changed.
    #[inline]
    pub fn remove(&mut self, position: Position, element: &[u8]) -> bool {
        match self.find(position, element) {
            Some(id) if self.timers[id as usize].is_live => {
                let was_first = self.first() == Some(id);
                self.kill(id);
                was_first
            }
            None if position >= self.horizon => {
                let id = self.create(position, element, false, true);
                self.mark_changed(id);
                !matches!(self.head(), Head::Timer(..))
            }
            _ => false,
        }
    }

    /// Returns whether a tombstone is left.
    #[inline]
    fn kill(&mut self, id: u32) -> bool {
        let timer = &mut self.timers[id as usize];
        timer.is_live = false;
        self.schedule.remove(id, timer.position);
        let needs_tombstone = timer.may_be_stored && timer.position >= self.fired_before;
        if needs_tombstone {
            self.mark_changed(id)
        } else {
            self.free(id)
        }
        needs_tombstone
    }

    #[inline]
    pub fn head(&mut self) -> Head<'_> {
        match self.first().map(|id| &self.timers[id as usize]) {
            Some(timer) if timer.position < self.horizon => {
                Head::Timer(timer.position, &timer.element)
            }
            None if self.horizon == Position::END => Head::Empty,
            _ => Head::Unknown,
        }
    }

    /// Removes the head, which must be known.
    #[inline]
    pub fn fire(&mut self) {
        let id = self.first().expect("the head is known");
        let Timer { position, may_be_stored, .. } = self.timers[id as usize];
        if may_be_stored && position > self.fired_before {
            self.fired_before = position;
            if let Some(last) =
                self.last_fired.take().filter(|last| !self.timers[*last as usize].is_live)
            {
                self.free(last);
            }
        }
        if self.kill(id) {
            self.last_fired = Some(id);
        }
    }

    /// Timers before this are dead in every installed run, whatever its own cursor says.
    pub(super) fn floor(&self) -> Position {
        self.frozen_fired.iter().fold(self.fired_before, |floor, fired| floor.max(*fired))
    }

    /// The changes of the current epoch.
    pub fn copy_changes(&self) -> TimerBatch {
        let mut batch = TimerBatch::default();
        batch.fired_before = self.fired_before;
        for timer in self.changed.iter().map(|id| &self.timers[*id as usize]) {
            batch.push(timer.position, &timer.element, !timer.is_live);
        }
        batch
    }

    pub fn freeze(&mut self) -> TimerBatch {
        let batch = self.copy_changes();
        for id in self.changed.drain(..) {
            let timer = &mut self.timers[id as usize];
            timer.may_be_stored = true;
            self.graves.extend((!timer.is_live).then_some(id));
        }
        self.frozen_fired.push_back(std::mem::take(&mut self.fired_before));
        self.last_fired = None;
        self.epoch += 1;
        batch
    }

    pub fn mark_flushed(&mut self) {
        self.flushed_epoch += 1;
        self.revision += 1;
        self.frozen_fired.pop_front();
        for id in std::mem::take(&mut self.graves) {
            // The number may have passed to another timer, which is then judged on its own.
            match self
                .timers
                .get(id as usize)
                .filter(|timer| !timer.is_live)
                .map(|timer| timer.epoch)
            {
                Some(epoch) if epoch <= self.flushed_epoch => self.free(id),
                Some(epoch) if epoch < self.epoch => self.graves.push(id),
                _ => {}
            }
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.changed.is_empty() || self.fired_before != Position::FIRST
    }

    pub fn changed_count(&self) -> usize {
        self.changed.len()
    }
}
