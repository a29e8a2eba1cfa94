//! The immutable files of one store. A file may have copies on the local disk, in the store's
//! remote folder and in checkpoint storage; reads take the nearest. A file lives while anything
//! refers to it.

mod cache;
mod data_file;
mod disk;
mod ledger;
mod remote;
mod tiering;
mod upload;
mod writer;

use crate::budget::Budget;
use crate::counters::Counters;
use crate::status::Status;
use crate::{Error, Options};
pub(crate) use cache::PageCache;
pub(crate) use data_file::{DataFile, FileInfo};
pub use disk::{Disk, LocalFile, SystemDisk};
pub(crate) use ledger::{Copies, Ledger};
use parking_lot::Mutex;
pub(crate) use remote::RemoteCopy;
pub use remote::{CopyId, NoRemote, Remote};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::{fmt, str::FromStr};
pub use upload::Upload;
pub(crate) use writer::{FileWriter, Tier};

/// The name of a file, random and the same for all its copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u128);

impl fmt::Display for FileId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:032x}", self.0)
    }
}

impl FromStr for FileId {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let id = u128::from_str_radix(name, 16).ok().filter(|_| name.len() == 32);
        id.map(Self).ok_or_else(|| Error::Invalid(format!("{name:?} is not a Thalweg file name")))
    }
}

/// The store's local folder, which is removed with its last file.
pub(crate) struct Folder {
    pub disk: Arc<dyn Disk>,
    pub path: PathBuf,
}

impl Folder {
    pub fn create(disk: Arc<dyn Disk>, path: PathBuf) -> crate::Result<Arc<Self>> {
        disk.create_folder(&path).map_err(|cause| Error::io("create", path.display(), cause))?;
        Ok(Arc::new(Self { disk, path }))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        if let Err(cause) = self.disk.remove_folder(&self.path) {
            log::warn!("cannot remove {}: {cause}", self.path.display());
        }
    }
}

pub(crate) struct Files {
    /// `None` once the store is closed, and for an archive.
    folder: Mutex<Option<Arc<Folder>>>,
    pub remote: Arc<dyn Remote>,
    pub budget: Arc<Budget>,
    pub status: Status,
    pub counters: Counters,
    pub ledger: Mutex<Ledger>,
    /// Tiering is on, and there is a remote folder.
    tiering: bool,
    reserve_bytes: u64,
    quota_bytes: Option<u64>,
    alive: Mutex<BTreeMap<FileId, Weak<DataFile>>>,
    /// Makes file names repeatable in tests.
    seeded: Option<Mutex<fastrand::Rng>>,
}

impl Files {
    pub fn new(
        folder: Option<Arc<Folder>>,
        remote: Arc<dyn Remote>,
        budget: Arc<Budget>,
        options: &Options,
        seed: Option<u64>,
    ) -> Arc<Self> {
        Arc::new(Self {
            folder: Mutex::new(folder),
            tiering: options.tiering && remote.has_folder(),
            remote,
            budget,
            status: Status::default(),
            counters: Counters::default(),
            ledger: Mutex::default(),
            reserve_bytes: options.reserve_bytes,
            quota_bytes: options.local_quota_bytes,
            alive: Mutex::default(),
            seeded: seed.map(|seed| Mutex::new(fastrand::Rng::with_seed(seed))),
        })
    }

    fn folder(&self) -> crate::Result<Arc<Folder>> {
        self.folder.lock().clone().ok_or(Error::Cancelled)
    }

    fn random_id(&self) -> FileId {
        FileId(self.seeded.as_ref().map_or_else(
            || {
                let mut bytes = [0; 16];
                getrandom::fill(&mut bytes).expect("the system has a source of randomness");
                u128::from_le_bytes(bytes)
            },
            |seeded| seeded.lock().u128(..),
        ))
    }

    /// Every file that anything still refers to.
    pub fn alive(&self) -> Vec<Arc<DataFile>> {
        self.alive.lock().values().filter_map(Weak::upgrade).collect()
    }

    /// Lets go of the folder and of every copy that only the ledger holds.
    pub fn close(&self) {
        let _folder = self.folder.lock().take();
        let _ledger = std::mem::take(&mut *self.ledger.lock());
    }
}
