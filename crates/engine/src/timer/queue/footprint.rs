//! The memory that a queue takes, and how it gives some back.

use super::{Timer, TimerQueue};
use crate::timer::Position;

/// Fewer clean timers than this are not worth shedding.
const MIN_TIMERS_TO_SHED: usize = 256;
const SAMPLES: usize = 255;

impl TimerQueue {
    /// About what the changed timers take here and in their batch.
    pub fn changed_bytes(&self) -> usize {
        let long_bytes = self.long_element_bytes / self.timers.len().max(1);
        self.changed.len() * (2 * size_of::<Timer>() + 2 * long_bytes)
    }

    pub fn bytes(&self) -> usize {
        let lists = (self.changed.capacity() + self.graves.capacity()) * size_of::<u32>();
        let timers = self.peak_len * size_of::<Timer>() + self.long_element_bytes;
        timers + self.set.allocation_size() + self.schedule.bytes() + lists
    }

    /// Whether the queue has grown enough since it last settled for the budget to need a look.
    #[inline]
    pub fn grew(&self) -> bool {
        self.bytes() > self.charge.bytes() + (32 << 10)
    }

    pub fn settle(&mut self) {
        self.charge.resize(self.bytes());
    }

    /// Gives back the space of fired timers, and drops the later of those that the runs hold.
    pub fn shed(&mut self) -> bool {
        let (before, flushed_epoch) = (self.bytes(), self.flushed_epoch);
        let is_clean = |timer: &Timer| timer.is_live && timer.epoch <= flushed_epoch;
        let all = self.timers.iter().map(|(_, timer)| timer);
        let sample: Vec<&Timer> = all.step_by(self.timers.len().div_ceil(SAMPLES).max(1)).collect();
        let mut clean: Vec<Position> =
            sample.iter().filter(|it| is_clean(it)).map(|it| it.position).collect();
        let is_loose = self.peak_len > 2 * self.timers.len() + MIN_TIMERS_TO_SHED;
        let is_large =
            self.timers.len() >= MIN_TIMERS_TO_SHED || self.long_element_bytes > 64 << 10;
        if !is_loose {
            if !is_large || clean.len() * 3 < sample.len() {
                return false;
            }
            let quartile = clean.len() / 4;
            self.horizon = self.horizon.min(*clean.select_nth_unstable(quartile).1);
            self.revision += 1;
        }
        let horizon = self.horizon;
        self.rebuild(|timer| timer.position < horizon || !is_clean(timer));
        self.settle();
        self.bytes() < before
    }

    fn rebuild(&mut self, keep: impl Fn(&Timer) -> bool) {
        (self.set, self.schedule) = Default::default();
        (self.changed, self.graves) = Default::default();
        (self.last_fired, self.long_element_bytes, self.peak_len) = (None, 0, 0);
        for (_, timer) in
            std::mem::take(&mut self.timers).into_iter().filter(|(_, timer)| keep(timer))
        {
            let (epoch, is_live) = (timer.epoch, timer.is_live);
            let id = self.insert(Timer { change: self.changed.len() as u32, ..timer });
            if epoch == self.epoch {
                self.changed.push(id);
            } else if !is_live {
                self.graves.push(id);
            }
        }
    }
}
