//! One file and its copies. Every read is checked; a copy that fails gives way to another.

use super::{FileId, Files, Folder, LocalFile, PageCache, RemoteCopy};
use crate::budget::{Budget, Charge};
use crate::counters::Counter;
use crate::{Error, Result};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const READ_ATTEMPTS: u32 = 5;
/// Memory for a longer read is taken only once its last byte is known to exist, whatever the manifest says.
const TRUSTED_LENGTH_BYTES: u64 = 8 << 20;

/// What a manifest says of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileInfo {
    pub id: FileId,
    pub len: u64,
    /// Not a CRC: over pieces that end in their own CRC, that would depend on their lengths alone.
    pub checksum: u64,
}

/// A local file, which is removed with its last reader.
pub(super) struct LocalCopy {
    pub file: Box<dyn LocalFile>,
    pub path: PathBuf,
    folder: Arc<Folder>,
    budget: Arc<Budget>,
    bytes: u64,
}

impl LocalCopy {
    /// Makes a file in the store's folder. The name differs each time: a reader may still hold an
    /// earlier copy of the same file.
    pub fn new(
        files: &Files,
        id: FileId,
        make: impl FnOnce(&Folder, &Path) -> Result<Box<dyn LocalFile>>,
    ) -> Result<Self> {
        let folder = files.folder()?;
        let path = folder.path.join(format!("{id}.{}", files.budget.tick()));
        let file = make(&folder, &path).inspect_err(|_| drop(folder.disk.remove(&path)))?;
        Ok(Self { file, path, folder, budget: files.budget.clone(), bytes: 0 })
    }

    pub fn count(&mut self, bytes: u64) {
        self.bytes += bytes;
        self.budget.local_bytes.add(bytes);
    }
}

impl Drop for LocalCopy {
    fn drop(&mut self) {
        self.budget.local_bytes.subtract(self.bytes);
        if let Err(cause) = self.folder.disk.remove(&self.path) {
            log::warn!("cannot remove {}: {cause}", self.path.display());
        }
    }
}

#[derive(Clone)]
pub(super) enum Place {
    Local(Arc<LocalCopy>),
    /// In the store's remote folder.
    Own(Arc<RemoteCopy>),
    /// In checkpoint storage, where it stays only while every checkpoint lists it.
    Borrowed(Arc<RemoteCopy>),
    Memory(Arc<(Vec<u8>, Charge)>),
}

pub(super) struct Places {
    pub nearest: Place,
    /// A copy in the remote folder behind a local one.
    pub spare: Option<Arc<RemoteCopy>>,
}

pub(crate) struct DataFile {
    pub info: FileInfo,
    pub files: Arc<Files>,
    pub(super) places: Mutex<Places>,
    /// Held while the file is being copied somewhere.
    pub(super) moving: Mutex<()>,
    /// Recent reads on behalf of the job.
    pub heat: Counter,
    /// A lazy restore has yet to download the file.
    pub awaits_download: AtomicBool,
}

impl DataFile {
    pub(super) fn new(files: &Arc<Files>, info: FileInfo, nearest: Place) -> Arc<Self> {
        let is_stored = !matches!(nearest, Place::Memory(_));
        let file = Arc::new(Self {
            info,
            files: files.clone(),
            places: Mutex::new(Places { nearest, spare: None }),
            moving: Mutex::default(),
            heat: Counter::default(),
            awaits_download: AtomicBool::new(false),
        });
        if is_stored {
            files.alive.lock().insert(info.id, Arc::downgrade(&file));
        }
        file
    }

    /// A restored file that is read from checkpoint storage until it is downloaded.
    pub fn borrowed(files: &Arc<Files>, info: FileInfo, copy: Arc<RemoteCopy>) -> Arc<Self> {
        let file = Self::new(files, info, Place::Borrowed(copy));
        file.awaits_download.store(true, Relaxed);
        file
    }

    /// A restored file that is linked from a local snapshot, and read once to see that it is sound.
    pub fn linked(files: &Arc<Files>, info: FileInfo, from: &Path) -> Result<Arc<Self>> {
        let mut local = LocalCopy::new(files, info.id, |folder, path| {
            let linked = folder.disk.link(from, path).and_then(|()| folder.disk.open(path));
            linked.map_err(|cause| Error::io("link", from.display(), cause))
        })?;
        local.count(info.len);
        let file = Self::new(files, info, Place::Local(Arc::new(local)));
        file.stream(&|| files.status.check(), |_| Ok(()))?;
        Ok(file)
    }

    pub(super) fn nearest(&self) -> Place {
        self.places.lock().nearest.clone()
    }

    pub fn is_local(&self) -> bool {
        matches!(self.places.lock().nearest, Place::Local(_))
    }

    /// The copy in checkpoint storage that reads depend on, if they do.
    pub fn borrowed_copy(&self) -> Option<Arc<RemoteCopy>> {
        match self.nearest() {
            Place::Borrowed(copy) => Some(copy),
            _ => None,
        }
    }

    /// Links the local copy into `folder`. Returns false if there is none.
    pub fn link_into(&self, folder: &Path) -> Result<bool> {
        let Place::Local(local) = self.nearest() else { return Ok(false) };
        let link = folder.join(self.info.id.to_string());
        let linked = local.folder.disk.link(&local.path, &link);
        linked.map(|()| true).map_err(|cause| Error::io("link", link.display(), cause))
    }

    pub(super) fn name_at(&self, place: &Place) -> String {
        match place {
            Place::Local(local) => local.path.display().to_string(),
            Place::Own(copy) | Place::Borrowed(copy) => {
                format!("{} (state file {})", self.files.remote.describe(copy.id), self.info.id)
            }
            Place::Memory(_) => "a run in memory".into(),
        }
    }

    pub fn corrupt(&self, detail: impl std::fmt::Display) -> Error {
        Error::corrupt(self.name_at(&self.nearest()), detail)
    }

    /// Reads `len` bytes that `is_sound` accepts into `buffer`, in place of what it held.
    pub fn read(
        &self,
        offset: u64,
        len: u64,
        buffer: &mut Vec<u8>,
        is_sound: impl Fn(&[u8]) -> bool,
    ) -> Result<()> {
        if offset.checked_add(len).is_none_or(|end| end > self.info.len) {
            return Err(self.corrupt(format_args!("{len} bytes at {offset} lie past its end")));
        }
        if len > TRUSTED_LENGTH_BYTES {
            self.read_into(offset + len - 1, &mut [0], false, |_| true)?;
        }
        buffer.resize(len as usize, 0);
        self.read_into(offset, buffer, true, is_sound)
    }

    pub(super) fn read_into(
        &self,
        offset: u64,
        into: &mut [u8],
        use_cache: bool,
        is_sound: impl Fn(&[u8]) -> bool,
    ) -> Result<()> {
        self.files.counters.read_bytes.add(into.len() as u64);
        for attempt in 1.. {
            // Asked anew each time: a copy in checkpoint storage may go once readers have moved on.
            let place = self.nearest();
            let failure = match self.read_at(&place, offset, into, use_cache) {
                Ok(()) if is_sound(into) => break,
                Ok(()) => {
                    PageCache::forget(&self.files.budget, self.info.id);
                    let detail = format_args!("the checksum of the bytes at {offset} is wrong");
                    Error::corrupt(self.name_at(&place), detail)
                }
                Err(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
                    Error::corrupt(self.name_at(&place), format_args!("it is cut short: {cause}"))
                }
                Err(cause) => Error::io("read", self.name_at(&place), cause),
            };
            let can_retry = match place {
                Place::Local(_) => self.give_up_local(&failure),
                // Bytes that were damaged on the way are worth another read, but not a wait.
                _ if matches!(failure, Error::Corrupt { .. }) => true,
                _ => self.files.pause_before_retry(attempt).map(|()| true)?,
            };
            if !can_retry || attempt == READ_ATTEMPTS {
                return Err(failure);
            }
        }
        Ok(())
    }

    fn read_at(
        &self,
        place: &Place,
        offset: u64,
        into: &mut [u8],
        use_cache: bool,
    ) -> std::io::Result<()> {
        match place {
            Place::Local(local) => local.file.read_at(offset, into),
            Place::Memory(held) => {
                into.copy_from_slice(&held.0[offset as usize..][..into.len()]);
                Ok(())
            }
            Place::Own(copy) | Place::Borrowed(copy) => {
                let fetch = |offset, into: &mut [u8]| {
                    self.files.counters.remote_reads.add(1);
                    self.files.remote.read(copy.id, offset, into)
                };
                if !use_cache {
                    return fetch(offset, into);
                }
                PageCache::read(
                    &self.files.budget,
                    (self.info.id, self.info.len),
                    offset,
                    into,
                    fetch,
                )
            }
        }
    }

    /// Turns from a damaged local copy to a remote one, if there is one.
    pub(super) fn give_up_local(&self, failure: &Error) -> bool {
        let has_other = self.drop_local_copy();
        if has_other {
            log::warn!("{failure}; reading its remote copy instead");
            self.awaits_download.store(true, Relaxed);
        }
        has_other
    }
}

impl Drop for DataFile {
    fn drop(&mut self) {
        self.files.alive.lock().remove(&self.info.id);
        PageCache::forget(&self.files.budget, self.info.id);
    }
}
