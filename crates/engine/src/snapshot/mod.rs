//! Snapshots and restores, which are manifests: no entry is ever copied or reinserted.

mod archive;
mod manifest;
mod restore;

use crate::files::{CopyId, FileId};
pub use archive::{Archive, StateSummary};
pub use manifest::FORMAT_VERSION;
pub(crate) use manifest::encode_manifest;
pub use restore::{RestorePart, Source};
pub(crate) use restore::{Restored, restore};

/// How a snapshot shares files with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// It reuses the copies of earlier checkpoints, and later ones reuse its own.
    Incremental,
    /// It uploads everything, and later checkpoints reuse that.
    Full,
    /// It is a savepoint, and shares nothing.
    None,
}

/// What a snapshot consists of.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Versioned and checksummed, to be stored with the files.
    pub manifest: Vec<u8>,
    /// All that the checkpoint must list. That may be more than the manifest names, while a reader
    /// depends on a copy in checkpoint storage.
    pub files: Vec<PlannedFile>,
}

/// One file of a [`Plan`].
#[derive(Clone, Copy, Debug)]
pub struct PlannedFile {
    /// The file.
    pub id: FileId,
    /// Its length.
    pub bytes: u64,
    /// The copy to list again. Without one, the file must be uploaded.
    pub reuse: Option<CopyId>,
}
