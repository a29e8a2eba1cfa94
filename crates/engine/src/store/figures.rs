//! What a store reports of itself.

use super::Store;
use super::core::State;
use crate::StateId;
use crate::counters::StateFigures;
use crate::version::Slice;
use std::sync::atomic::Ordering::Relaxed;

impl State {
    pub fn figures(&self) -> StateFigures {
        StateFigures { hits: self.figures.reads - self.misses, ..self.figures }
    }
}

impl Store {
    /// The store's figures. Any thread may ask.
    pub fn counters(&self) -> Vec<(&'static str, u64)> {
        let counters = &self.core.files.counters;
        let mut all = counters.zip(counters, |counter, _| counter.get());
        // Stalls are short, so they are summed in microseconds.
        all.stall_millis /= 1000;
        all.run_depth = self.core.depth.get();
        let inner = self.core.inner.lock();
        all.cached_values = inner.table.clean_values();
        for state in inner.states.iter().map(State::figures) {
            all.reads += state.reads;
            all.hits += state.hits;
            all.writes += state.writes;
            all.file_reads += state.file_reads;
            all.filter_skips += state.filter_skips;
        }
        drop(inner);
        for file in self.core.files.alive() {
            all.files += 1;
            *if file.is_local() { &mut all.local_bytes } else { &mut all.remote_bytes } +=
                file.info.len;
            all.restore_pending_bytes +=
                if file.awaits_download.load(Relaxed) { file.info.len } else { 0 };
        }
        all.named()
    }

    /// The figures of one state; zeros for one that the store lacks.
    pub fn state_counters(&self, state: StateId) -> Vec<(&'static str, u64)> {
        let found =
            self.core.inner.lock().state(state).map(|state| (state.figures(), state.runs.clone()));
        let (mut figures, runs) = found.unwrap_or_default();
        for (file, bytes) in runs.slices.iter().flat_map(Slice::file_use) {
            *if file.is_local() { &mut figures.local_bytes } else { &mut figures.remote_bytes } +=
                bytes;
        }
        figures.named()
    }
}
