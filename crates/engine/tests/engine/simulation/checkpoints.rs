//! Checkpoints in flight, and the messages about them, which are late, lost and repeated.

use std::path::PathBuf;

use super::cluster::Cluster;
use super::coordinator::{Checkpoint, Handle, Kind};
use super::tally::Event;
use super::upload::{Surroundings, Uploader};
use crate::model::workload::pick;

pub struct Pending {
    id: i64,
    kind: Kind,
    aborted: bool,
    running: Vec<Uploader>,
    acknowledged: Vec<Handle>,
}

#[derive(Clone, Copy)]
pub struct Notification {
    task: usize,
    id: i64,
    completed: bool,
}

impl Cluster {
    pub fn trigger_checkpoint(&mut self) {
        if self.pending.len() >= self.habits.concurrent_checkpoints {
            return;
        }
        let kind = match self.rng.u8(..16) {
            0 => Kind::NativeSavepoint,
            1 => Kind::CanonicalSavepoint,
            _ if !self.habits.incremental => Kind::Exclusive,
            2 => Kind::Full,
            _ if self.coordinator.unclaimed.is_some() => Kind::Full,
            _ => Kind::Incremental,
        };
        self.start_checkpoint(kind);
    }

    pub fn start_checkpoint(&mut self, kind: Kind) {
        self.last_checkpoint += 1;
        let id = self.last_checkpoint;
        trace!("trigger {id} {kind:?}");
        let overlaps = self.pending.len() as u64;
        self.tally.add(Event::CheckpointsOverlapped, overlaps);
        let mut running = Vec::new();
        for index in 0..self.subtasks.len() {
            let subtask = &self.subtasks[index];
            for copy in subtask.task.store.reusable_copies() {
                if self.habits.forbids_reuse && self.rng.u8(..8) == 0 {
                    trace!("forbid {copy:?} in task {index}");
                    subtask.task.store.forbid_reuse(copy);
                    self.tally.note(Event::ReuseForbidden);
                }
            }
            let folder = (self.habits.local_recovery && !kind.is_savepoint())
                .then(|| PathBuf::from(format!("/recovery/{id}/{index}")));
            let (remote, now) = (subtask.remote.clone(), self.calendar.now());
            let started = Uploader::start(&subtask.task, remote, (id, kind), folder, now);
            running.extend(self.survive(started));
        }
        self.pending.push(Pending {
            id,
            kind,
            aborted: self.failed,
            running,
            acknowledged: Vec::new(),
        });
    }

    pub fn advance_checkpoint(&mut self, steps: usize) {
        let Some(place) = self.rng.choice(0..self.pending.len()) else {
            return;
        };
        let pending = &mut self.pending[place];
        let Some(turn) = self.rng.choice(0..pending.running.len()) else {
            return self.conclude(place);
        };
        if self.is_moving_file && pending.running[turn].is_unplanned() {
            return;
        }
        trace!("advance {} by {steps}", pending.id);
        let mut around = Surroundings {
            disk: &self.disk,
            storage: &self.storage,
            calendar: &self.calendar,
            rng: &mut self.rng,
            tally: &mut self.tally,
        };
        let mut results = (0..steps).map(|_| pending.running[turn].step(&mut around));
        match results.find(|result| !matches!(result, Ok(false))) {
            None => {}
            Some(Ok(_)) => {
                let handle = pending.running.swap_remove(turn).handle;
                trace!("acknowledge {}: {:?}", pending.id, handle.files);
                if pending.kind.shares_files() {
                    self.coordinator.register(pending.id, &handle, pending.aborted);
                }
                self.tally.add(Event::LateAcknowledgement, pending.aborted.into());
                pending.acknowledged.push(handle);
            }
            Some(Err(error)) => {
                let uploader = pending.running.swap_remove(turn);
                self.excuse(&error);
                self.discard(uploader);
                self.tally.note(Event::CheckpointDeclined);
                self.abort(place);
            }
        }
    }

    pub fn abort_checkpoint(&mut self) {
        if let Some(place) = self.rng.choice(0..self.pending.len()) {
            self.abort(place);
        }
    }

    pub fn deliver_notification(&mut self) {
        let Some(place) = self.rng.choice(0..self.notifications.len()) else {
            return;
        };
        let notification = self.notifications.remove(place);
        let Notification { task, id, completed } = notification;
        if self.rng.u8(..100) < self.habits.lost_notifications_percent {
            return self.tally.note(Event::NotificationLost);
        }
        if self.rng.u8(..8) == 0 {
            self.notifications.push(notification);
            self.tally.note(Event::NotificationRepeated);
        }
        trace!("tell task {task} that {id} completed: {completed}");
        let task = &self.subtasks[task].task;
        if completed {
            let oldest = self.coordinator.retained.front();
            let subsumed = oldest.is_some_and(|oldest| oldest.id > id);
            self.tally.add(Event::NotificationLate, subsumed.into());
            return task.store.confirm(id);
        }
        task.store.abort(id);
        let first = task.key_groups.first;
        let pending = self.pending.iter_mut().find(|pending| pending.id == id);
        let cancelled = pending.and_then(|pending| {
            let is_ours = |uploader: &mut Uploader| uploader.handle.key_groups.first == first;
            pending.running.extract_if(.., is_ours).next()
        });
        if let Some(uploader) = cancelled {
            self.discard(uploader);
        }
    }

    /// Ends every checkpoint in flight, as a failover does.
    pub fn drop_checkpoints(&mut self) {
        while let Some(pending) = self.pending.last_mut() {
            pending.aborted = true;
            for uploader in std::mem::take(&mut pending.running) {
                self.discard(uploader);
            }
            self.conclude(self.pending.len() - 1);
        }
        self.notifications.clear();
    }

    /// The tasks go on uploading until they hear of it.
    fn abort(&mut self, place: usize) {
        let pending = &mut self.pending[place];
        if !std::mem::replace(&mut pending.aborted, true) {
            let id = pending.id;
            trace!("abort {id}");
            self.tally.note(Event::CheckpointAborted);
            self.notify(id, false);
        }
    }

    fn discard(&mut self, uploader: Uploader) {
        uploader.snapshot.cancel();
        let handle = &uploader.handle;
        let uploads = handle.uploads.len() as u64;
        self.tally.add(Event::UnregisteredUploadDeleted, uploads);
        self.coordinator.delete(handle.uploads.iter().copied());
        if let Some(folder) = &handle.local_folder {
            self.disk.state().remove_tree(folder);
        }
    }

    fn conclude(&mut self, place: usize) {
        let pending = self.pending.remove(place);
        let (id, kind, handles) = (pending.id, pending.kind, pending.acknowledged);
        let checkpoint = Checkpoint { id, kind, handles };
        if pending.aborted {
            if !kind.shares_files() {
                self.coordinator.delete(checkpoint.objects());
            }
            return self.drop_local_copy(id);
        }
        trace!("complete {id}");
        self.tally.note(match kind {
            Kind::CanonicalSavepoint => return self.tally.note(Event::CanonicalSavepoint),
            Kind::NativeSavepoint => Event::NativeSavepoint,
            Kind::Full | Kind::Exclusive => Event::FullCheckpoint,
            Kind::Incremental => Event::CheckpointCompleted,
        });
        for handle in &checkpoint.handles {
            let verified = handle.verify(&self.storage, &self.calendar, &mut self.rng);
            verified.unwrap_or_else(|error| panic!("checkpoint {id} is unreadable: {error}"));
        }
        if !kind.is_savepoint() {
            for older in 0..place {
                if !self.pending[older].kind.is_savepoint() {
                    self.abort(older);
                }
            }
            if let Some(previous) = self.coordinator.latest() {
                self.drop_local_copy(previous.id);
            }
        }
        // Stop-with-savepoint notifies too.
        if !kind.is_savepoint() || pick(&mut self.rng, &[true, false, false]) {
            self.notify(id, true);
        }
        self.coordinator.complete(checkpoint, &mut self.tally);
    }

    fn drop_local_copy(&self, id: i64) {
        let folder = PathBuf::from(format!("/recovery/{id}"));
        self.disk.state().remove_tree(&folder);
    }

    fn notify(&mut self, id: i64, completed: bool) {
        for task in 0..self.subtasks.len() {
            self.notifications.push(Notification { task, id, completed });
        }
    }
}
