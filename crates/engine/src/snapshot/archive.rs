//! A stored snapshot, opened for reading with no store and no local disk.

use super::{RestorePart, Source, restore};
use crate::files::{CopyId, FileId, Files, Remote, Upload};
use crate::row::{KeyGroups, Moment, Shape, StateId};
use crate::version::{Slice, StateVersion, Version, View};
use crate::{Budget, Error, Options, Result};
use std::sync::Arc;

const BUDGET_BYTES: usize = 256 << 20;

/// A snapshot that tools read where it is stored.
pub struct Archive {
    version: Arc<Version>,
    budget: Arc<Budget>,
}

/// One state of an [`Archive`].
#[derive(Clone, Debug)]
pub struct StateSummary {
    /// Its id in the archive's view.
    pub id: StateId,
    /// The name that the job gave it.
    pub name: String,
    /// Its shape.
    pub shape: Shape,
    /// About how much of the files it takes.
    pub stored_bytes: u64,
}

impl Archive {
    /// Reads the manifest, and no file yet.
    pub fn open(
        manifest: &[u8],
        files: Vec<(FileId, CopyId)>,
        remote: Arc<dyn Remote>,
    ) -> Result<Self> {
        let part = RestorePart {
            manifest: manifest.to_vec(),
            key_groups: KeyGroups { first: 0, last: u16::MAX },
            files: files
                .into_iter()
                .map(|(id, copy)| (id, Source::Remote { copy, reusable: false }))
                .collect(),
        };
        let budget = Budget::new(BUDGET_BYTES);
        let files = Files::new(None, remote, budget.clone(), &Options::default(), None);
        Ok(Self { version: Arc::new(restore(&files, vec![part], None)?.version), budget })
    }

    /// The states, by id.
    pub fn states(&self) -> Vec<StateSummary> {
        let summary = |(id, state): (u16, &StateVersion)| StateSummary {
            id: StateId(id),
            name: state.name.to_string(),
            shape: state.shape,
            stored_bytes: state.runs.slices.iter().map(Slice::bytes_with_blobs).sum(),
        };
        (0..).zip(&self.version.states).map(summary).collect()
    }

    /// The key groups of the subtask that wrote it.
    pub fn key_groups(&self) -> KeyGroups {
        self.version.key_groups
    }

    /// All that it stores, expired or not.
    pub fn view(&self) -> View {
        View {
            version: self.version.clone(),
            budget: self.budget.clone(),
            now: Moment::earliest(),
            row: None,
        }
    }

    /// The files that the manifest names, with their lengths.
    pub fn files(&self) -> Vec<(FileId, u64)> {
        self.version.files().into_iter().map(|(id, (file, _))| (id, file.info.len)).collect()
    }

    /// Reads a file. Reading it to the end verifies every byte.
    pub fn upload(&self, id: FileId) -> Result<Upload> {
        let file = self.version.files().remove(&id).map(|(file, _)| Upload::new(file, false));
        file.ok_or_else(|| Error::Invalid(format!("the snapshot has no file {id}")))
    }
}
