//! Flink's checkpoint coordinator, as far as it deletes files.
//!
//! Its registry counts no references. An entry remembers the last checkpoint that listed it, and
//! goes once every retained checkpoint is newer.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;

use thalweg_engine::{FileId, KeyGroups};

use super::tally::{Event, Tally};
use crate::fakes::remote::{ObjectId, ObjectStore};
use crate::model::contents::Contents;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Incremental,
    /// Forced after an unclaimed restore: uploads everything, and later checkpoints may reuse that.
    Full,
    /// With incremental checkpoints switched off: its files die with it.
    Exclusive,
    NativeSavepoint,
    CanonicalSavepoint,
}

impl Kind {
    pub fn shares_files(self) -> bool {
        matches!(self, Self::Incremental | Self::Full)
    }

    pub fn is_savepoint(self) -> bool {
        matches!(self, Self::NativeSavepoint | Self::CanonicalSavepoint)
    }
}

/// One task's part of a checkpoint.
pub struct Handle {
    pub key_groups: KeyGroups,
    pub manifest: Vec<u8>,
    pub files: Vec<(FileId, ObjectId)>,
    /// The files that this checkpoint uploaded; the rest are placeholders.
    pub uploads: Vec<ObjectId>,
    pub local_folder: Option<PathBuf>,
    pub contents: Contents,
}

pub struct Checkpoint {
    pub id: i64,
    pub kind: Kind,
    pub handles: Vec<Handle>,
}

impl Checkpoint {
    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        let files = self.handles.iter().flat_map(|handle| &handle.files);
        files.map(|file| file.1)
    }
}

pub struct Coordinator {
    storage: ObjectStore,
    keep: usize,
    registry: BTreeMap<ObjectId, i64>,
    pub retained: VecDeque<Rc<Checkpoint>>,
    /// What the job started from without claiming it. Its owner deletes it as soon as Flink allows.
    pub unclaimed: Option<Rc<Checkpoint>>,
    pub savepoint: Option<Rc<Checkpoint>>,
}

impl Coordinator {
    pub fn new(storage: ObjectStore, keep: usize) -> Self {
        Self {
            storage,
            keep,
            registry: BTreeMap::new(),
            retained: VecDeque::new(),
            unclaimed: None,
            savepoint: None,
        }
    }

    pub fn latest(&self) -> Option<Rc<Checkpoint>> {
        self.retained.back().or(self.unclaimed.as_ref()).cloned()
    }

    /// Flink registers what a task acknowledges even when the checkpoint has been aborted.
    pub fn register(&mut self, id: i64, handle: &Handle, aborted: bool) {
        for (file, object) in &handle.files {
            if self.registry.contains_key(object) || handle.uploads.contains(object) {
                let last_used = self.registry.entry(*object).or_insert(id);
                *last_used = id.max(*last_used);
            } else {
                assert!(aborted, "checkpoint {id} reuses deleted {object:?} for {file}");
            }
        }
    }

    pub fn complete(&mut self, checkpoint: Checkpoint, tally: &mut Tally) {
        if checkpoint.kind.is_savepoint() {
            let replaced = self.savepoint.replace(Rc::new(checkpoint));
            return self.delete(replaced.iter().flat_map(|old| old.objects()));
        }
        if !checkpoint.kind.shares_files() {
            let id = checkpoint.id;
            self.registry.extend(checkpoint.objects().map(|object| (object, id)));
        }
        self.retained.push_back(Rc::new(checkpoint));
        if self.retained.len() > self.keep {
            self.retained.pop_front();
            tally.note(Event::CheckpointSubsumed);
        }
        if let Some(source) = self.unclaimed.take() {
            self.delete(source.objects());
            tally.note(Event::UnclaimedSourceDeleted);
        }
        let oldest = self.retained[0].id;
        let unused = self.registry.extract_if(.., |_, last| *last < oldest);
        let unused: Vec<_> = unused.map(|entry| entry.0).collect();
        tally.add(Event::SharedFileDeleted, unused.len() as u64);
        self.delete(unused);
        for checkpoint in &self.retained {
            for object in checkpoint.objects() {
                let exists = self.storage.state().get(object).is_some();
                assert!(exists, "checkpoint {} lost {object:?}", checkpoint.id);
            }
        }
    }

    /// Starts another job from `source`, and deletes all else that the last one left.
    pub fn start_job(&mut self, source: Rc<Checkpoint>, claim: bool) {
        self.savepoint.take_if(|kept| Rc::ptr_eq(kept, &source));
        let mut garbage = std::mem::take(&mut self.registry);
        let unclaimed = self.unclaimed.take();
        garbage.extend(unclaimed.iter().flat_map(|old| old.objects().zip(0..)));
        for object in source.objects() {
            garbage.remove(&object);
            if claim {
                self.registry.insert(object, source.id);
            }
        }
        self.delete(garbage.into_keys());
        self.retained.clear();
        match claim {
            true => self.retained.push_back(source),
            false => self.unclaimed = Some(source),
        }
    }

    pub fn delete_everything(&mut self) {
        let kept = self.unclaimed.iter().chain(&self.savepoint);
        self.delete(kept.flat_map(|checkpoint| checkpoint.objects()));
        self.delete(self.registry.keys().copied());
    }

    pub fn delete(&self, objects: impl IntoIterator<Item = ObjectId>) {
        let mut bucket = self.storage.state();
        objects.into_iter().for_each(|object| bucket.delete(object));
    }
}
