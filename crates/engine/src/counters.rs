//! Every figure that the engine reports, declared once with its meaning.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

macro_rules! figures {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        pub(crate) struct $name<T = u64> { $(#[doc = $meaning] pub $field: T,)* }

        impl<T> $name<T> {
            pub fn zip<U, V>(&self, other: &$name<U>, join: impl Fn(&T, &U) -> V) -> $name<V> {
                $name { $($field: join(&self.$field, &other.$field),)* }
            }

            pub fn named(self) -> Vec<(&'static str, T)> {
                vec![$((stringify!($field), self.$field),)*]
            }
        }
    };
}

figures! {
    /// The figures of one store.
    StoreFigures {
        reads: "Reads of state",
        hits: "Reads that touched no file",
        writes: "Writes of state",
        file_reads: "File reads made for reads of state",
        filter_skips: "Runs that a filter ruled out, each a file read saved",
        local_bytes: "Bytes of files on the local disk",
        remote_bytes: "Bytes of files that are in remote storage only",
        files: "Files in use",
        run_depth: "The most runs that one read may have to consult",
        cached_values: "Value rows kept in memory that are also on disk",
        flushes: "Flushes",
        flush_bytes: "Bytes written by flushes",
        compactions: "Compactions",
        compaction_bytes: "Bytes written by compactions",
        blob_bytes: "Bytes of values written apart from their keys",
        read_bytes: "Bytes read from files",
        remote_reads: "Requests to remote storage for data",
        upload_bytes: "Bytes sent to checkpoints and savepoints",
        offload_bytes: "Bytes sent to the remote folder",
        download_bytes: "Bytes brought to the local disk",
        restore_pending_bytes: "Bytes that a lazy restore has yet to download",
        evictions: "Memory segments evicted",
        timer_refills: "Batches of timers read back from files",
        stall_millis: "Time that writes waited for memory or compaction",
        tuner_decisions: "Settings that the tuner has moved",
    }
}

figures! {
    /// The figures of one state.
    StateFigures {
        local_bytes: "Bytes of the state on the local disk",
        remote_bytes: "Bytes of the state that are in remote storage only",
        reads: "Reads",
        hits: "Reads that touched no file",
        writes: "Writes",
        written_bytes: "Bytes of the values written",
        written_key_bytes: "Bytes of the map keys written",
        probes: "Calls that memory could not answer, so that the filters of every run were asked",
        file_reads: "File reads made for reads",
        loaded_bytes: "Bytes of the values that reads took from files",
        filter_skips: "Runs that a filter ruled out",
        bypassed: "Rows read from files and not kept, for a poor hit ratio",
    }
}

/// A figure that several threads add to.
#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn subtract(&self, amount: u64) {
        self.0.fetch_sub(amount, Relaxed);
    }

    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

pub(crate) type Counters = StoreFigures<Counter>;

/// What one read cost.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub file_reads: u64,
    pub filter_skips: u64,
    pub loaded_bytes: u64,
}
