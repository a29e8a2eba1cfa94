//! The tuner: it cuts each state's counters into windows, asks the rules, and logs what they say.
//! It never changes a result.

mod rules;

use crate::counters::StateFigures;
use crate::{Options, TunerMode};
pub(crate) use rules::{MemoryTuning, StateTuning};
use std::fmt::{Debug, Display};
use std::sync::Arc;

const WINDOW_MILLIS: i64 = 250;
/// A window closes only when it has seen this many calls, or this many bytes.
const WINDOW_CALLS: u64 = 4096;
const WINDOW_BYTES: u64 = 4 << 20;

/// One state as the tuner sees it.
pub(crate) struct Observation {
    pub name: Arc<str>,
    pub is_join_side: bool,
    pub figures: StateFigures,
    pub tuning: StateTuning,
}

#[derive(Default)]
pub(crate) struct Decisions {
    pub memory: Option<MemoryTuning>,
    pub states: Vec<(usize, StateTuning)>,
}

impl Decisions {
    pub fn len(&self) -> usize {
        self.states.len() + usize::from(self.memory.is_some())
    }
}

/// Follows one setting through the windows.
struct Track<T> {
    window_start: StateFigures,
    proposed: Option<T>,
    /// What would be in force if advice were followed.
    advised: Option<T>,
}

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self { window_start: StateFigures::default(), proposed: None, advised: None }
    }
}

/// What a track needs to know besides its counters.
#[derive(Clone, Copy)]
struct Review<'a> {
    label: &'a str,
    is_advice: bool,
    /// A burst period began or ended, which needs no second window.
    is_forced: bool,
}

impl<T: Copy + PartialEq + Display> Track<T> {
    /// A new setting, once two windows in a row have asked for it.
    fn review(
        &mut self,
        review: Review,
        subject: impl Debug,
        (figures, in_force): (StateFigures, T),
        rule: impl Fn(T, &StateFigures) -> T,
    ) -> Option<T> {
        let window = figures.zip(&self.window_start, |now, start| now - start);
        if !review.is_forced
            && window.reads + window.writes < WINDOW_CALLS
            && window.written_bytes < WINDOW_BYTES
        {
            return None;
        }
        self.window_start = figures;
        let current = self.advised.unwrap_or(in_force);
        let next = rule(current, &window);
        if self.proposed.replace(next) != Some(next) && !review.is_forced || next == current {
            return None;
        }
        let StateFigures { reads, file_reads, loaded_bytes, writes, written_bytes, .. } = window;
        log::info!(
            "[THALWEG] {}: the tuner {} {subject:?} from [{current}] to [{next}], after {reads} reads \
             ({file_reads} file reads, {loaded_bytes} bytes loaded) and {writes} writes ({written_bytes} bytes)",
            review.label,
            if review.is_advice { "advises moving" } else { "moves" },
        );
        self.advised = review.is_advice.then_some(next);
        (!review.is_advice).then_some(next)
    }
}

pub(crate) struct Tuner {
    reviewed_at: i64,
    is_burst: bool,
    memory: Track<MemoryTuning>,
    states: Vec<Track<StateTuning>>,
}

fn is_burst(options: &Options, now: i64) -> bool {
    options.bursts.iter().any(|period| period.contains(&now))
}

impl Tuner {
    pub fn new(now: i64) -> Self {
        Self { reviewed_at: now, is_burst: false, memory: Track::default(), states: Vec::new() }
    }

    pub fn is_due(&self, options: &Options, now: i64) -> bool {
        options.tuner != TunerMode::Disabled
            && (now.abs_diff(self.reviewed_at) >= WINDOW_MILLIS as u64
                || is_burst(options, now) != self.is_burst)
    }

    pub fn review(
        &mut self,
        options: &Options,
        label: &str,
        now: i64,
        states: &[Observation],
        memory: MemoryTuning,
        wanted_filter_bytes: usize,
    ) -> Decisions {
        let is_burst = is_burst(options, now);
        let is_forced = std::mem::replace(&mut self.is_burst, is_burst) != is_burst;
        if is_forced {
            log::info!(
                "[THALWEG] {label}: a burst period {}",
                if is_burst { "starts" } else { "ends" }
            );
        }
        self.reviewed_at = now;
        let review = Review { label, is_advice: options.tuner == TunerMode::Monitoring, is_forced };

        self.states.resize_with(states.len(), Track::default);
        let mut decisions = Decisions::default();
        for (id, (state, track)) in states.iter().zip(&mut self.states).enumerate() {
            let rule = |tuning: StateTuning, window: &StateFigures| {
                tuning.next(options, window, state.is_join_side, is_burst)
            };
            let tuning = track.review(review, &state.name, (state.figures, state.tuning), rule);
            decisions.states.extend(tuning.map(|tuning| (id, tuning)));
        }
        if !states.is_empty() {
            let all = states.iter().fold(StateFigures::default(), |all: StateFigures, state| {
                all.zip(&state.figures, |a, b| a + b)
            });
            let rule = |tuning: MemoryTuning, window: &StateFigures| {
                tuning.next(options, window, wanted_filter_bytes)
            };
            decisions.memory =
                self.memory.review(review, format_args!("memory"), (all, memory), rule);
        }
        decisions
    }
}
