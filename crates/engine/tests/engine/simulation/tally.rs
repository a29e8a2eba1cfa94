//! How often the simulation reached each fault and recovery. One that it never reaches is untested.

use std::collections::BTreeMap;

macro_rules! events {
    ($($event:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Event { $($event),* }
        const EVENTS: &[Event] = &[$(Event::$event),*];
    };
}

events! {
    CheckpointCompleted,
    CheckpointAborted,
    CheckpointDeclined,
    CheckpointsOverlapped,
    CheckpointSubsumed,
    FullCheckpoint,
    NativeSavepoint,
    CanonicalSavepoint,
    LateAcknowledgement,
    NotificationLost,
    NotificationLate,
    NotificationRepeated,
    PlaceholderSent,
    ReuseForbidden,
    SharedFileDeleted,
    UnregisteredUploadDeleted,
    UnclaimedSourceDeleted,
    Crash,
    TaskFailed,
    EagerRestore,
    LazyRestore,
    LocalRestore,
    LocalRestoreFellBack,
    RestoreFailed,
    RestoreClaimed,
    RestoreUnclaimed,
    RestoreFromSavepoint,
    ScaleOut,
    ScaleIn,
    ViewRead,
    ViewOutlivedStore,
    WorkerOvertaken,
    TaskOvertaken,
    DiskCallFailed,
    DiskFull,
    LinkedByCopying,
    LocalBitFlipped,
    LocalFileCut,
    RemoteFileDamaged,
    RemoteReadFailed,
    RemoteReadFlipped,
    RemoteWriteFailed,
    RemoteOutage,
    CorruptionReported,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    events: Vec<u64>,
    /// The sums of the engine's own counters, over all stores.
    engine: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub fn new() -> Self {
        Self { events: vec![0; EVENTS.len()], engine: BTreeMap::new() }
    }

    pub fn note(&mut self, event: Event) {
        self.add(event, 1);
    }

    pub fn add(&mut self, event: Event, times: u64) {
        self.events[event as usize] += times;
    }

    pub fn add_counters(&mut self, counters: impl IntoIterator<Item = (&'static str, u64)>) {
        // Real time differs between two runs of one seed.
        for (name, value) in counters.into_iter().filter(|counter| counter.0 != "stall_millis") {
            *self.engine.entry(name).or_default() += value;
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (event, times) in EVENTS.iter().zip(other.events) {
            self.add(*event, times);
        }
        self.add_counters(other.engine);
    }

    pub fn lines(&self) -> Vec<(String, u64)> {
        let names = EVENTS.iter().map(|event| format!("{event:?}"));
        let engine = self.engine.iter();
        let engine = engine.map(|(name, value)| (name.to_string(), *value));
        names.zip(self.events.clone()).chain(engine).collect()
    }
}
