//! Which copies in checkpoint storage are certain to be there still.
//!
//! Flink deletes a shared copy once a checkpoint completes that does not list it, and its
//! notifications are late or lost. So a copy is reusable only if a confirmed checkpoint lists it,
//! and so does every snapshot begun since, which may have completed without our knowing.

use super::{CopyId, FileId, RemoteCopy};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// Forgetting the oldest acknowledged snapshot is safe; it only costs uploads.
const MAX_PENDING: usize = 64;

pub(crate) type Copies = BTreeMap<FileId, Arc<RemoteCopy>>;

type Lengths = BTreeMap<FileId, u64>;

struct Pending {
    /// Checkpoint ids may repeat, so snapshots are told apart by this.
    serial: u64,
    checkpoint_id: i64,
    /// The copies that it may list again; once it is planned, those that it does.
    reused: Arc<Copies>,
    /// Set when it is planned.
    reused_lengths: Option<Lengths>,
    /// Set when it is acknowledged.
    uploaded: Option<Copies>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    reusable: Arc<Copies>,
    pending: VecDeque<Pending>,
    last_serial: u64,
}

impl Ledger {
    pub fn reusable(&self) -> &Copies {
        &self.reusable
    }

    pub fn restore(&mut self, copies: Copies) {
        self.reusable = Arc::new(copies);
    }

    pub fn forbid(&mut self, copy: CopyId) {
        Arc::make_mut(&mut self.reusable).retain(|_, held| held.id != copy);
    }

    /// Starts a snapshot, in the order in which Flink will complete them.
    pub fn begin(&mut self, checkpoint_id: i64, may_reuse: bool) -> u64 {
        if !may_reuse {
            self.reusable = Arc::default();
        }
        if self.pending.len() >= MAX_PENDING && self.pending[0].uploaded.is_some() {
            self.pending.pop_front();
        }
        self.last_serial += 1;
        let (serial, reused) = (self.last_serial, self.reusable.clone());
        self.pending.push_back(Pending {
            serial,
            checkpoint_id,
            reused,
            reused_lengths: None,
            uploaded: None,
        });
        serial
    }

    /// Settles which copies a snapshot lists again. Of those that it may, these are the copies of
    /// the `listed` files, and those that a later snapshot has already listed, which would be
    /// deleted under it. The latter's files are added to `listed`.
    pub fn plan(&mut self, serial: u64, listed: &mut Lengths) -> Arc<Copies> {
        let Some(position) = self.pending.iter().position(|pending| pending.serial == serial)
        else {
            // A later checkpoint is confirmed, so this one can no longer complete.
            return Arc::default();
        };
        let (own, later) = self.pending.make_contiguous()[position..].split_at_mut(1);
        let own = &mut own[0];
        for lengths in later.iter().filter_map(|later| later.reused_lengths.as_ref()) {
            listed.extend(lengths.iter().filter(|(file, _)| own.reused.contains_key(file)));
        }
        Arc::make_mut(&mut own.reused).retain(|file, _| listed.contains_key(file));
        own.reused_lengths = Some(own.reused.keys().map(|file| (*file, listed[file])).collect());
        for copies in later.iter_mut().map(|later| &mut later.reused).chain([&mut self.reusable]) {
            Arc::make_mut(copies).retain(|file, _| own.reused.contains_key(file));
        }
        own.reused.clone()
    }

    pub fn acknowledge(&mut self, serial: u64, uploaded: Copies) {
        if let Some(pending) = self.pending.iter_mut().find(|pending| pending.serial == serial) {
            pending.uploaded = Some(uploaded);
        }
    }

    /// Forgets a snapshot that will never be acknowledged.
    pub fn abandon(&mut self, serial: u64) {
        self.pending.retain(|pending| pending.serial != serial);
    }

    pub fn abort(&mut self, checkpoint_id: i64) {
        // One that is still running stays until it is abandoned or overtaken.
        self.pending.retain(|p| p.checkpoint_id != checkpoint_id || p.uploaded.is_none());
    }

    pub fn confirm(&mut self, checkpoint_id: i64) {
        let is_it = |p: &Pending| p.checkpoint_id == checkpoint_id && p.uploaded.is_some();
        let Some(position) = self.pending.iter().rposition(is_it) else { return };
        let confirmed =
            self.pending.drain(..=position).next_back().expect("the range is not empty");
        let mut copies = confirmed.uploaded.unwrap_or_default();
        copies.extend(confirmed.reused.iter().map(|(file, copy)| (*file, copy.clone())));
        copies.retain(|file, copy| {
            let lists = |later: &Pending| later.reused.get(file).is_some_and(|it| it.id == copy.id);
            self.pending.iter().all(lists)
        });
        self.reusable = Arc::new(copies);
    }
}
