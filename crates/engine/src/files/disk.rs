//! The local disk, behind a trait so that tests can make it fail.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The operations on local files. Nothing is synced: checkpoints are what lasts.
pub trait Disk: Send + Sync {
    /// Makes a folder and its parents.
    fn create_folder(&self, path: &Path) -> io::Result<()>;
    /// Removes a folder with all that it holds.
    fn remove_folder(&self, path: &Path) -> io::Result<()>;
    /// Makes a new file, open for appending and reading.
    fn create(&self, path: &Path) -> io::Result<Box<dyn LocalFile>>;
    /// Opens a file for reading.
    fn open(&self, path: &Path) -> io::Result<Box<dyn LocalFile>>;
    /// Removes a file. Whoever has it open can still read it.
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Gives a file a second name, by a hard link or else by copying.
    fn link(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// The space left on the file system that holds `path`.
    fn free_bytes(&self, path: &Path) -> io::Result<u64>;
}

/// An open local file.
pub trait LocalFile: Send + Sync {
    /// Writes all of `bytes` at the end.
    fn append(&self, bytes: &[u8]) -> io::Result<()>;
    /// Fills `into` from `offset`.
    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()>;
}

/// The machine's disk.
#[derive(Default)]
pub struct SystemDisk;

impl Disk for SystemDisk {
    fn create_folder(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir_all(path)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn LocalFile>> {
        Ok(Box::new(File::create_new(path)?))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn LocalFile>> {
        Ok(Box::new(File::open(path)?))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        match fs::hard_link(from, to) {
            // Copying onto a link to the same file would empty both.
            Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => {
                fs::copy(from, to).map(drop)
            }
            linked => linked,
        }
    }

    fn free_bytes(&self, path: &Path) -> io::Result<u64> {
        let space = rustix::fs::statvfs(path)?;
        Ok(space.f_bavail.saturating_mul(space.f_frsize))
    }
}

impl LocalFile for File {
    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        (&mut &*self).write_all(bytes)
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        self.read_exact_at(into, offset)
    }
}
