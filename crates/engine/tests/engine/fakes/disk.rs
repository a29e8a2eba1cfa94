//! A local disk with POSIX habits: hard links share their bytes, and an open file outlives its name.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use thalweg_engine::{Disk, LocalFile};

use super::gate::Gate;
use super::interlude;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Create,
    Open,
    Append,
    Read,
}

#[derive(Default)]
pub struct DiskState {
    /// `None` is a disk that never fills.
    pub capacity_bytes: Option<u64>,
    /// Links are copies, as they are between file systems.
    pub refuses_links: bool,
    pub panics: bool,
    /// Fails one call of this kind after letting that many through.
    pub failing: Option<(Call, u32)>,
    pub failed_calls: u64,
    pub refused_for_space: u64,
    pub reads: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub used_bytes: u64,
    /// Files that were still there when the engine removed their folder.
    pub swept_files: usize,
    folders: BTreeSet<PathBuf>,
    names: BTreeMap<PathBuf, u64>,
    inodes: BTreeMap<u64, Inode>,
    next_inode: u64,
}

struct Inode {
    bytes: Vec<u8>,
    /// Names and open handles.
    references: usize,
}

impl DiskState {
    pub fn files_under(&self, folder: &Path) -> Vec<PathBuf> {
        let paths = self.names.keys().filter(|path| path.starts_with(folder));
        paths.cloned().collect()
    }

    pub fn has_folder(&self, folder: &Path) -> bool {
        self.folders.contains(folder)
    }

    /// Files that have a name or are open.
    pub fn live_files(&self) -> usize {
        self.inodes.len()
    }

    pub fn length(&self, path: &Path) -> usize {
        self.inodes[&self.names[path]].bytes.len()
    }

    pub fn damage(&mut self, path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
        let bytes = &mut self.inodes.get_mut(&self.names[path]).unwrap().bytes;
        self.used_bytes -= bytes.len() as u64;
        change(bytes);
        self.used_bytes += bytes.len() as u64;
    }

    pub fn remove_tree(&mut self, folder: &Path) {
        for path in self.files_under(folder) {
            let inode = self.names.remove(&path).unwrap();
            self.release(inode);
        }
        self.folders.retain(|path| !path.starts_with(folder));
    }

    fn free_bytes(&self) -> u64 {
        let capacity = self.capacity_bytes.unwrap_or(1 << 50);
        capacity.saturating_sub(self.used_bytes)
    }

    fn admit(&mut self, call: Call) -> io::Result<()> {
        match &mut self.failing {
            Some((failing, 0)) if *failing == call => {
                self.failing = None;
                self.failed_calls += 1;
                return Err(io::Error::other("injected disk failure"));
            }
            Some((failing, left)) if *failing == call => *left -= 1,
            _ => {}
        }
        Ok(())
    }

    fn check_new_name(&self, path: &Path) -> io::Result<()> {
        if !path.parent().is_some_and(|folder| self.has_folder(folder)) {
            return Err(ErrorKind::NotFound.into());
        }
        if self.names.contains_key(path) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        Ok(())
    }

    fn retain(&mut self, path: &Path) -> io::Result<u64> {
        let inode = *self.names.get(path).ok_or(ErrorKind::NotFound)?;
        self.inodes.get_mut(&inode).unwrap().references += 1;
        Ok(inode)
    }

    fn release(&mut self, inode: u64) {
        let entry = self.inodes.get_mut(&inode).unwrap();
        entry.references -= 1;
        if entry.references == 0 {
            self.used_bytes -= entry.bytes.len() as u64;
            self.inodes.remove(&inode);
        }
    }
}

#[derive(Clone, Default)]
pub struct MemoryDisk {
    state: Arc<Mutex<DiskState>>,
    pub appends: Arc<Gate>,
    pub reads: Arc<Gate>,
}

impl MemoryDisk {
    pub fn state(&self) -> MutexGuard<'_, DiskState> {
        self.state.lock()
    }

    fn handle(&self, inode: u64) -> Box<dyn LocalFile> {
        let disk = self.clone();
        Box::new(MemoryFile { disk, inode })
    }
}

impl Disk for MemoryDisk {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        self.state().folders.insert(path.to_owned());
        Ok(())
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        let mut state = self.state();
        state.swept_files += state.files_under(path).len();
        state.remove_tree(path);
        Ok(())
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn LocalFile>> {
        let mut state = self.state();
        state.admit(Call::Create)?;
        state.check_new_name(path)?;
        state.next_inode += 1;
        let inode = state.next_inode;
        let (bytes, references) = (Vec::new(), 2);
        state.inodes.insert(inode, Inode { bytes, references });
        state.names.insert(path.to_owned(), inode);
        Ok(self.handle(inode))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn LocalFile>> {
        let mut state = self.state();
        state.admit(Call::Open)?;
        Ok(self.handle(state.retain(path)?))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut state = self.state();
        let inode = state.names.remove(path).ok_or(ErrorKind::NotFound)?;
        state.release(inode);
        Ok(())
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.state();
        if state.refuses_links {
            let inode = state.names.get(from).ok_or(ErrorKind::NotFound)?;
            let bytes = state.inodes[inode].bytes.clone();
            drop(state);
            return self.create(to)?.append(&bytes);
        }
        state.check_new_name(to)?;
        let inode = state.retain(from)?;
        state.names.insert(to.to_owned(), inode);
        Ok(())
    }

    fn free_bytes(&self, _: &Path) -> io::Result<u64> {
        Ok(self.state().free_bytes())
    }
}

struct MemoryFile {
    disk: MemoryDisk,
    inode: u64,
}

impl LocalFile for MemoryFile {
    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        interlude::play(Call::Append);
        self.disk.appends.pass();
        let mut state = self.disk.state();
        assert!(!state.panics, "injected panic");
        state.admit(Call::Append)?;
        // A disk that fills takes what fits before it refuses.
        let fitting = state.free_bytes().min(bytes.len() as u64);
        let file = &mut state.inodes.get_mut(&self.inode).unwrap().bytes;
        file.extend_from_slice(&bytes[..fitting as usize]);
        state.used_bytes += fitting;
        state.bytes_written += fitting;
        if fitting < bytes.len() as u64 {
            state.refused_for_space += 1;
            return Err(ErrorKind::StorageFull.into());
        }
        Ok(())
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        interlude::play(Call::Read);
        self.disk.reads.pass();
        let mut state = self.disk.state();
        state.admit(Call::Read)?;
        state.reads += 1;
        state.bytes_read += into.len() as u64;
        copy_range(&state.inodes[&self.inode].bytes, offset, into)
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        self.disk.state().release(self.inode);
    }
}

pub(super) fn copy_range(file: &[u8], offset: u64, into: &mut [u8]) -> io::Result<()> {
    let rest = file.get(offset as usize..).unwrap_or_default();
    into.copy_from_slice(rest.get(..into.len()).ok_or(ErrorKind::UnexpectedEof)?);
    Ok(())
}
