//! Follows one setting through windows of its counters, and decides when it moves.

use super::WINDOW_MILLIS;
use crate::counters::StateFigures;
use std::fmt::{Debug, Display};

/// A window closes only when it has seen this many calls, or this many bytes.
const WINDOW_CALLS: u64 = 4096;
const WINDOW_BYTES: u64 = 4 << 20;

/// What a track needs to know besides its counters.
#[derive(Clone, Copy)]
pub(super) struct Review<'a> {
    pub label: &'a str,
    pub now: i64,
    pub is_advice: bool,
    /// A burst period began or ended, which needs no second window.
    pub is_forced: bool,
}

/// What the last windows all asked for.
struct Proposal<T> {
    setting: T,
    /// The counters when the first of them opened.
    since: StateFigures,
    renewed_at: i64,
}

pub(super) struct Track<T> {
    window_start: StateFigures,
    proposal: Option<Proposal<T>>,
    /// What would be in force if advice were followed.
    advised: Option<T>,
}

impl<T> Default for Track<T> {
    fn default() -> Self {
        Self { window_start: StateFigures::default(), proposal: None, advised: None }
    }
}

impl<T: Copy + PartialEq + Display> Track<T> {
    /// A new setting, once two windows in a row have asked for it. The very first decides alone,
    /// so that the first flush is already written to suit the load.
    ///
    /// `rule` says what a window asks for. `temper` may hold back a part of that, given the setting
    /// in force and the counters since it was first asked for.
    pub fn review(
        &mut self,
        review: Review,
        subject: impl Debug,
        (figures, in_force): (StateFigures, T),
        rule: impl Fn(T, &StateFigures) -> T,
        temper: impl Fn(T, T, &StateFigures) -> T,
    ) -> Option<T> {
        let since =
            |start: &StateFigures| figures.zip(start, |now, start| now.saturating_sub(*start));
        let window = since(&self.window_start);
        let is_brief = |last: &Proposal<T>| review.now.abs_diff(last.renewed_at) < WINDOW_MILLIS;
        let is_thin =
            window.reads + window.writes < WINDOW_CALLS && window.written_bytes < WINDOW_BYTES;
        if !review.is_forced && (is_thin || self.proposal.as_ref().is_some_and(is_brief)) {
            return None;
        }
        let current = self.advised.unwrap_or(in_force);
        let setting = rule(current, &window);
        let opened = std::mem::replace(&mut self.window_start, figures);
        let last = self.proposal.take();
        let is_settled = last.as_ref().is_none_or(|last| last.setting == setting);
        let start = last.filter(|_| is_settled).map_or(opened, |last| last.since);
        self.proposal = Some(Proposal { setting, since: start, renewed_at: review.now });

        let next = match (review.is_forced, is_settled) {
            (true, _) => setting,
            (false, true) => temper(current, setting, &since(&start)),
            (false, false) => current,
        };
        if next == current {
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
