//! What can go wrong, sorted by what the caller should do about it.

use std::{fmt::Display, io, sync::Arc};

/// The result of an engine call.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The store or snapshot was cancelled. Stop quietly.
    #[error("the operation was cancelled")]
    Cancelled,
    /// Storage failed. Another attempt may work.
    #[error("cannot {action} {file}: {cause}")]
    Io {
        /// What was being done.
        action: &'static str,
        /// The file or folder.
        file: String,
        /// What the storage answered.
        cause: Arc<io::Error>,
    },
    /// Stored bytes are damaged. Use another copy or an earlier checkpoint.
    #[error("{file} is damaged: {detail}")]
    Corrupt {
        /// The damaged file.
        file: String,
        /// What is wrong with it.
        detail: String,
    },
    /// The input is past a stated limit. Nothing was changed.
    #[error("{0}")]
    Limit(String),
    /// The call or setting is wrong. Nothing was changed.
    #[error("{0}")]
    Invalid(String),
    /// A newer release wrote this state.
    #[error(
        "the state has Thalweg format version {found}, but this release reads version {supported}; \
         upgrade Thalweg, or move the state with a canonical savepoint"
    )]
    UnsupportedVersion {
        /// The version of the stored state.
        found: u32,
        /// The newest version that this release reads.
        supported: u32,
    },
    /// An invariant of the engine broke. Restart from a checkpoint and report it.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    pub(crate) fn io(action: &'static str, file: impl Display, cause: io::Error) -> Self {
        Self::Io { action, file: file.to_string(), cause: Arc::new(cause) }
    }

    pub(crate) fn corrupt(file: impl Display, detail: impl Display) -> Self {
        Self::Corrupt { file: file.to_string(), detail: detail.to_string() }
    }
}
