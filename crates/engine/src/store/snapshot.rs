//! A checkpoint or savepoint of a store, from its synchronous part to its acknowledgement.

use super::Store;
use super::core::Core;
use super::freeze::Flushed;
use crate::files::{Copies, CopyId, DataFile, FileId, RemoteCopy, Upload};
use crate::row::Moment;
use crate::snapshot::{Plan, PlannedFile, Sharing, encode_manifest};
use crate::status::Status;
use crate::version::{Version, View};
use crate::{Error, Result};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::{path::Path, sync::Arc};

impl Store {
    /// Freezes the state as it is now. This does no I/O and takes no longer as the state grows.
    pub fn snapshot(&self, checkpoint_id: i64, sharing: Sharing) -> Result<Snapshot> {
        let core = self.core.clone();
        let flushed = core.freeze(&mut *core.lock()?);
        let begin =
            || core.files.ledger.lock().begin(checkpoint_id, sharing == Sharing::Incremental);
        let serial = (sharing != Sharing::None).then(begin);
        let progress = Mutex::new(Progress { serial, ..Progress::default() });
        Ok(Snapshot {
            now: core.lifetimes.moment(),
            core,
            flushed,
            status: Status::default(),
            progress,
        })
    }

    /// Notes that a checkpoint is complete. This may come late, twice or never.
    pub fn confirm(&self, checkpoint_id: i64) {
        self.core.files.ledger.lock().confirm(checkpoint_id);
    }

    /// Notes that a checkpoint will never complete.
    pub fn abort(&self, checkpoint_id: i64) {
        self.core.files.ledger.lock().abort(checkpoint_id);
    }

    /// The copies that the next snapshot may list without uploading them.
    pub fn reusable_copies(&self) -> Vec<CopyId> {
        self.core.files.ledger.lock().reusable().values().map(|copy| copy.id).collect()
    }

    /// Makes later snapshots upload the file of this copy again.
    pub fn forbid_reuse(&self, copy: CopyId) {
        self.core.files.ledger.lock().forbid(copy);
    }
}

#[derive(Default)]
struct Progress {
    /// Its entry in the ledger, until it is acknowledged. A savepoint has none.
    serial: Option<u64>,
    /// The files of the manifest, once it is planned.
    files: Option<BTreeMap<FileId, (Arc<DataFile>, u64)>>,
    uploaded: Copies,
    /// Keeps the tokens of the plan valid, also if a later checkpoint overtakes this one.
    reused: Arc<Copies>,
}

/// The state at one moment. It pins its files, and is abandoned if dropped unfinished.
pub struct Snapshot {
    core: Arc<Core>,
    flushed: Arc<Flushed>,
    now: Moment,
    status: Status,
    progress: Mutex<Progress>,
}

impl Snapshot {
    /// Ends its waits from any thread. The flush goes on.
    pub fn cancel(&self) {
        self.status.halt(Error::Cancelled);
    }

    fn version(&self) -> Result<Arc<Version>> {
        self.core.await_flush(&self.flushed, || self.status.check())
    }

    /// Waits for the flush, and shows every state.
    pub fn view(&self) -> Result<View> {
        Ok(self.core.view_of(self.version()?, self.now.clone()))
    }

    /// Waits for the flush and decides which files to upload. Readers that depend on a copy which
    /// the checkpoint will not list are moved to another first: Flink may delete it afterwards.
    pub fn plan(&self) -> Result<Plan> {
        let (version, store_files) = (self.version()?, &self.core.files);
        let files = version.files();
        let mut listed: BTreeMap<FileId, u64> =
            files.iter().map(|(id, (file, _))| (*id, file.info.len)).collect();
        let mut reused = Arc::<Copies>::default();
        let serial = self.progress.lock().serial;
        if let Some(serial) = serial {
            let alive = store_files.alive();
            let mut ledger = store_files.ledger.lock();
            let borrowing =
                alive.iter().filter_map(|file| Some((file.info.id, (file, file.borrowed_copy()?))));
            let borrowing: BTreeMap<_, _> = borrowing.collect();
            listed.extend(borrowing.iter().map(|(id, (file, _))| (*id, file.info.len)));
            reused = ledger.plan(serial, &mut listed);
            drop(ledger);
            listed.retain(|id, _| files.contains_key(id) || reused.contains_key(id));
            for (id, (file, copy)) in borrowing {
                if reused.get(&id).is_none_or(|listed| listed.id != copy.id) {
                    file.secure(&|| self.status.check().and(store_files.status.check()))?;
                }
            }
        }
        let mut progress = self.progress.lock();
        (progress.files, progress.reused) = (Some(files), reused.clone());
        drop(progress);
        let planned =
            |(id, bytes)| PlannedFile { id, bytes, reuse: reused.get(&id).map(|copy| copy.id) };
        Ok(Plan {
            manifest: encode_manifest(&version, self.core.lifetimes.expired_until()),
            files: listed.into_iter().map(planned).collect(),
        })
    }

    fn file(&self, id: FileId) -> Result<Arc<DataFile>> {
        self.status.check()?;
        let file =
            self.progress.lock().files.as_ref().and_then(|files| Some(files.get(&id)?.0.clone()));
        file.ok_or_else(|| {
            Error::Invalid(format!("the snapshot has not planned to upload file {id}"))
        })
    }

    /// Reads a planned file.
    pub fn upload(&self, id: FileId) -> Result<Upload> {
        Ok(Upload::new(self.file(id)?, true))
    }

    /// Notes where a file was uploaded to, for later checkpoints to reuse.
    pub fn uploaded(&self, id: FileId, copy: CopyId) {
        let copy = RemoteCopy::new(copy, &self.core.files.remote);
        self.progress.lock().uploaded.insert(id, copy);
    }

    /// Links or copies a planned file into `folder`. Returns false if it has no local copy.
    pub fn link(&self, id: FileId, folder: &Path) -> Result<bool> {
        // A file that is listed only for a reader's sake is no part of the state.
        let is_in_manifest =
            self.progress.lock().files.as_ref().is_some_and(|files| files.contains_key(&id));
        Ok(is_in_manifest && self.file(id)?.link_into(folder)?)
    }

    /// Must be called, after `plan`, before the checkpoint is acknowledged.
    pub fn finish(&self) -> Result<()> {
        self.status.check()?;
        let mut progress = self.progress.lock();
        if progress.files.is_none() {
            return Err(Error::Invalid("a snapshot must be planned before it is finished".into()));
        }
        if let Some(serial) = progress.serial.take() {
            self.core
                .files
                .ledger
                .lock()
                .acknowledge(serial, std::mem::take(&mut progress.uploaded));
        }
        Ok(())
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Some(serial) = self.progress.get_mut().serial {
            self.core.files.ledger.lock().abandon(serial);
        }
    }
}
