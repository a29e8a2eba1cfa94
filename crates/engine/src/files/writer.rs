//! Writes one new file, or one new copy of a file. An unfinished one leaves nothing behind.

use super::data_file::{LocalCopy, Place};
use super::{DataFile, FileId, FileInfo, Files, RemoteCopy};
use crate::budget::{Charge, Purpose};
use crate::{Error, Result};
use std::sync::Arc;
use xxhash_rust::xxh3::Xxh3Default;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tier {
    Local,
    Remote,
    /// For views, which must see changes that are not flushed.
    Memory,
}

pub(super) enum Destination {
    Local(LocalCopy),
    Remote(Arc<RemoteCopy>, String),
    Memory(Vec<u8>),
}

impl Destination {
    pub fn create(files: &Files, id: FileId, tier: Tier) -> Result<Self> {
        Ok(match tier {
            Tier::Local => Self::Local(LocalCopy::new(files, id, |folder, path| {
                folder.disk.create(path).map_err(|cause| Error::io("create", path.display(), cause))
            })?),
            Tier::Remote => {
                let name = format!("{id}.{}", files.budget.tick());
                let label = format!("{name} in the remote folder");
                let copy = files
                    .remote
                    .create(&name)
                    .map_err(|cause| Error::io("create", &label, cause))?;
                Self::Remote(RemoteCopy::new(copy, &files.remote), label)
            }
            Tier::Memory => Self::Memory(Vec::new()),
        })
    }

    pub fn append(&mut self, files: &Files, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Local(local) => {
                local.count(bytes.len() as u64);
                local
                    .file
                    .append(bytes)
                    .map_err(|cause| Error::io("write", local.path.display(), cause))
            }
            Self::Remote(copy, label) => {
                files.counters.offload_bytes.add(bytes.len() as u64);
                files
                    .remote
                    .append(copy.id, bytes)
                    .map_err(|cause| Error::io("write", label, cause))
            }
            Self::Memory(held) => {
                held.extend_from_slice(bytes);
                Ok(())
            }
        }
    }

    pub fn finish(self, files: &Files) -> Result<Place> {
        Ok(match self {
            Self::Local(local) => Place::Local(Arc::new(local)),
            Self::Remote(copy, label) => {
                files.remote.finish(copy.id).map_err(|cause| Error::io("write", label, cause))?;
                Place::Own(copy)
            }
            Self::Memory(held) => {
                let charge = files.budget.charge(Purpose::Transfer, held.len());
                Place::Memory(Arc::new((held, charge)))
            }
        })
    }
}

pub(crate) struct FileWriter {
    pub id: FileId,
    files: Arc<Files>,
    destination: Destination,
    /// Bytes that are not written yet. Writers encode straight into it.
    pub buffer: Vec<u8>,
    written: u64,
    checksum: Xxh3Default,
    charge: Charge,
}

impl FileWriter {
    pub fn create(files: &Arc<Files>, tier: Tier) -> Result<Self> {
        let id = files.random_id();
        Ok(Self {
            id,
            files: files.clone(),
            destination: Destination::create(files, id, tier)?,
            buffer: Vec::new(),
            written: 0,
            checksum: Xxh3Default::new(),
            charge: files.budget.charge(Purpose::Compaction, files.budget.write_bytes()),
        })
    }

    pub fn offset(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// Writes the buffer out if it is full. This is where long work notices that it should stop.
    pub fn spill(&mut self) -> Result<()> {
        let (len, unit) = (self.buffer.len(), self.charge.bytes());
        if len >= unit { self.write_first(len - len % unit) } else { Ok(()) }
    }

    fn write_first(&mut self, len: usize) -> Result<()> {
        self.files.status.check()?;
        self.destination.append(&self.files, &self.buffer[..len])?;
        self.checksum.update(&self.buffer[..len]);
        self.written += len as u64;
        self.buffer.drain(..len);
        self.buffer.shrink_to(4 * self.charge.bytes());
        Ok(())
    }

    pub fn finish(mut self) -> Result<Arc<DataFile>> {
        if !self.buffer.is_empty() {
            self.write_first(self.buffer.len())?;
        }
        let info = FileInfo { id: self.id, len: self.written, checksum: self.checksum.digest() };
        Ok(DataFile::new(&self.files, info, self.destination.finish(&self.files)?))
    }
}
