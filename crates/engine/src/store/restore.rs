//! Starts a store from snapshots.

use super::Store;
use super::core::{Core, State};
use crate::files::DataFile;
use crate::snapshot::{self, RestorePart, Restored};
use crate::workers::Lane;
use crate::{Error, Result};
use parking_lot::Mutex;
use std::sync::Arc;

/// Object stores are fast only for several streams at once.
const PARALLEL_DOWNLOADS: usize = 4;

impl Core {
    pub fn download_streams(&self) -> usize {
        if self.ticket.is_manual() { 1 } else { PARALLEL_DOWNLOADS }
    }
}

impl Store {
    /// Takes this store's key groups from `parts`. It must be the first call on the store.
    ///
    /// A lazy restore reads nothing: files are read where they are, until they have arrived in the
    /// background. An eager one returns when the store depends on checkpoint storage no more.
    pub fn restore(&self, parts: Vec<RestorePart>, lazy: bool) -> Result<()> {
        let core = &self.core;
        let Restored { version, reusable, expired_until } =
            snapshot::restore(&core.files, parts, Some(core.key_groups))?;
        if !lazy {
            self.download(version.files().into_values().map(|(file, _)| file).collect())?;
        }
        let mut inner = core.lock()?;
        if !inner.states.is_empty() || inner.table.epoch() > 1 {
            return Err(Error::Invalid("only an unused store can be restored".into()));
        }
        core.files.ledger.lock().restore(reusable);
        core.lifetimes.restore(expired_until);
        inner.next_sequence = version.next_sequence;
        let states = version.states.into_iter();
        inner.states =
            states.map(|it| State::new(core, &inner.table, it.name, it.shape, it.runs)).collect();
        core.note_depth(&inner);
        drop(inner);
        core.compacting.lock().wake();
        core.ticket.request(Lane::Transfer);
        core.ticket.request(Lane::Compaction);
        Ok(())
    }

    fn download(&self, mut files: Vec<Arc<DataFile>>) -> Result<()> {
        let helpers = files.len().min(self.core.download_streams()).saturating_sub(1);
        files.sort_by_key(|file| file.info.len);
        let (queue, status) = (Mutex::new(files), &self.core.files.status);
        let work = || {
            while let Some(file) = { queue.lock().pop() } {
                // The first failure stops the others, and is the one that is reported.
                if let Err(failure) = file.secure(&|| status.check()) {
                    return status.halt(failure);
                }
            }
        };
        std::thread::scope(|scope| {
            (0..helpers).for_each(|_| drop(scope.spawn(work)));
            work();
        });
        status.check()
    }
}
