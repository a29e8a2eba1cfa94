//! The tuner: it cuts each state's counters into windows, asks the rules, and logs what they say.
//! It never changes a result.

mod rules;
mod track;

use crate::counters::StateFigures;
use crate::version::{Slice, StateRuns};
use crate::{Options, TunerMode};
pub(crate) use rules::{MemoryTuning, StateTuning};
use std::sync::Arc;
use track::{Review, Track};

/// The shortest window.
const WINDOW_MILLIS: u64 = 250;

/// One state as the tuner sees it.
pub(crate) struct Observation {
    pub name: Arc<str>,
    pub is_join_side: bool,
    pub runs: Arc<StateRuns>,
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

    pub fn is_due(&self, options: &Options, now: i64, is_flushing: bool) -> bool {
        options.tuner != TunerMode::Disabled
            && (is_flushing
                || now.abs_diff(self.reviewed_at) >= WINDOW_MILLIS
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
        let review =
            Review { label, now, is_advice: options.tuner == TunerMode::Monitoring, is_forced };

        self.states.resize_with(states.len(), Track::default);
        let mut decisions = Decisions::default();
        for (id, (state, track)) in states.iter().zip(&mut self.states).enumerate() {
            let rule = |tuning: StateTuning, window: &StateFigures| {
                tuning.next(options, window, state.is_join_side, is_burst)
            };
            let temper = |tuning: StateTuning, wanted, since: &StateFigures| {
                tuning.toward(wanted, since, state.runs.slices.iter().map(Slice::bytes).sum())
            };
            let observed = (state.figures, state.tuning);
            let tuning = track.review(review, &state.name, observed, rule, temper);
            decisions.states.extend(tuning.map(|tuning| (id, tuning)));
        }
        if !states.is_empty() {
            let all = states.iter().fold(StateFigures::default(), |all: StateFigures, state| {
                all.zip(&state.figures, |a, b| a + b)
            });
            let rule = |tuning: MemoryTuning, window: &StateFigures| {
                tuning.next(options, window, wanted_filter_bytes)
            };
            decisions.memory = self.memory.review(
                review,
                format_args!("memory"),
                (all, memory),
                rule,
                |_, wanted, _| wanted,
            );
        }
        decisions
    }
}
