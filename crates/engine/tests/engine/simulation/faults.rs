//! Injects faults, and decides which errors they excuse. An error with no excuse is the engine's.

use std::path::Path;

use fastrand::Rng;
use thalweg_engine::{Error, Result};

use super::cluster::Cluster;
use super::tally::Event;
use crate::fakes::disk::Call;
use crate::model::workload::pick;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    DiskCall,
    DiskFull,
    DiskFreed,
    LocalDamage,
    RemoteDamage,
    RemoteHiccup,
    RemoteOutage,
    RemoteFlip,
    RemoteWrite,
}

pub const FAULTS: [Fault; 9] = [
    Fault::DiskCall,
    Fault::DiskFull,
    Fault::DiskFreed,
    Fault::LocalDamage,
    Fault::RemoteDamage,
    Fault::RemoteHiccup,
    Fault::RemoteOutage,
    Fault::RemoteFlip,
    Fault::RemoteWrite,
];

impl Cluster {
    pub fn inject_fault(&mut self) {
        let Some(&fault) = self.rng.choice(&self.habits.faults) else {
            return;
        };
        trace!("inject {fault:?}");
        let (rng, mut disk) = (&mut self.rng, self.disk.state());
        let owned = self.subtasks.iter().flat_map(|task| task.remote.owned());
        let owned: Vec<_> = owned.collect();
        let mut bucket = self.storage.state();
        match fault {
            Fault::DiskCall => {
                let call = pick(rng, &[Call::Create, Call::Open, Call::Append, Call::Read]);
                disk.failing = Some((call, rng.u32(..4)));
            }
            Fault::DiskFull => {
                let room = pick(rng, &[0, 500, 20_000]);
                disk.capacity_bytes = Some(disk.used_bytes + room);
            }
            Fault::DiskFreed => disk.capacity_bytes = None,
            Fault::LocalDamage => {
                if let Some(path) = rng.choice(disk.files_under(Path::new("/"))) {
                    let cut = rng.bool();
                    disk.damage(&path, |bytes| damage(bytes, cut, rng));
                    let events = [Event::LocalBitFlipped, Event::LocalFileCut];
                    self.tally.note(events[usize::from(cut)]);
                    (self.sabotaged, self.disk_was_damaged) = (true, true);
                }
            }
            Fault::RemoteDamage => {
                if let Some(bytes) = rng.choice(owned).and_then(|object| bucket.get(object)) {
                    damage(bytes, rng.bool(), rng);
                    self.tally.note(Event::RemoteFileDamaged);
                    self.sabotaged = true;
                }
            }
            // A retry must hide this one, so it excuses nothing.
            Fault::RemoteHiccup => bucket.failing_reads = bucket.failing_reads.max(1),
            Fault::RemoteOutage => {
                bucket.failing_reads = rng.u32(5..40);
                self.tally.note(Event::RemoteOutage);
                self.sabotaged = true;
            }
            Fault::RemoteFlip => bucket.flipped_bit = Some(rng.usize(..1 << 20)),
            Fault::RemoteWrite => bucket.failing_write = Some(rng.u32(..4)),
        }
    }

    /// Ends every fault, and with it every excuse.
    pub fn heal(&mut self) {
        let (disk, bucket) = (&mut *self.disk.state(), &mut *self.storage.state());
        (disk.failing, disk.capacity_bytes) = (None, None);
        (bucket.failing_write, bucket.flipped_bit) = (None, None);
        bucket.failing_reads = 0;
        for (event, count) in [
            (Event::DiskCallFailed, &mut disk.failed_calls),
            (Event::RemoteReadFailed, &mut bucket.failed_reads),
            (Event::RemoteReadFlipped, &mut bucket.flipped_reads),
            (Event::RemoteWriteFailed, &mut bucket.failed_writes),
        ] {
            self.tally.add(event, std::mem::take(count));
        }
        let refusals = std::mem::take(&mut disk.refused_for_space);
        self.tally.add(Event::DiskFull, refusals);
        self.sabotaged = false;
    }

    /// Unwraps a task's result. An error fails the task.
    pub fn survive<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            self.excuse(error);
            self.failed = true;
        }
        result.ok()
    }

    pub fn has_excuse(&self) -> bool {
        let (disk, bucket) = (self.disk.state(), self.storage.state());
        let faults = disk.failed_calls + bucket.failed_writes + bucket.flipped_reads;
        self.sabotaged || faults > 0 || (disk.refused_for_space > 0 && !self.can_spill)
    }

    pub fn excuse(&mut self, error: &Error) {
        trace!("error: {error}");
        self.check_breaches();
        assert!(self.has_excuse(), "an error with no fault behind it: {error}");
        match error {
            Error::Io { .. } => {}
            Error::Corrupt { .. } => self.tally.note(Event::CorruptionReported),
            _ => panic!("a fault of storage gave another kind of error: {error}"),
        }
    }
}

fn damage(bytes: &mut Vec<u8>, cut: bool, rng: &mut Rng) {
    match rng.choice(0..bytes.len()) {
        Some(place) if cut => bytes.truncate(place),
        Some(place) => bytes[place] ^= 1 << rng.u8(..8),
        None => {}
    }
}
