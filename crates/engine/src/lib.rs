//! The storage engine of Thalweg. It knows nothing of Java or Flink.
//!
//! A [`Store`] holds the states of one operator instance as rows of cells. Changes collect in
//! memory, are frozen and flushed to immutable runs, and compacted in the background. A
//! [`Snapshot`] is a manifest of those runs. `docs/architecture.md` has the design and
//! `docs/format.md` every stored byte.
#![deny(unsafe_code)]

mod budget;
mod clock;
mod compaction;
mod counters;
mod encoding;
mod error;
mod files;
mod flush;
mod memory;
mod options;
mod row;
mod run;
mod snapshot;
mod status;
mod store;
mod timer;
mod tuner;
mod version;
mod workers;

pub use budget::{Budget, Charge};
pub use clock::{Clock, ManualClock, SystemClock};
pub use error::{Error, Result};
pub use files::{CopyId, Disk, FileId, LocalFile, NoRemote, Remote, SystemDisk, Upload};
pub use options::{Compression, Geometry, Options, Separation, StateOptions, TunerMode};
pub use row::{
    KeyGroups, MAX_KEY_BYTES, MAX_VALUE_BYTES, Parts, Row, ScanLimit, Scanned, Shape, StateId,
};
pub use snapshot::{
    Archive, FORMAT_VERSION, Plan, PlannedFile, RestorePart, Sharing, Source, StateSummary,
};
pub use store::{Environment, Snapshot, Store};
pub use version::{Cursor, Detail, Entry, View};
pub use workers::Workers;
