//! Reads of a whole file, for a copy of it or for a check.

use super::DataFile;
use crate::budget::Purpose;
use crate::{Error, Result};
use std::sync::Arc;
use xxhash_rust::xxh3::Xxh3Default;

/// Reads a whole file in order and verifies it, so that damage never enters a new copy.
pub struct Upload {
    file: Arc<DataFile>,
    offset: u64,
    checksum: Xxh3Default,
    is_for_snapshot: bool,
    /// The copy that reading began with, and its name.
    source: (bool, String),
}

impl Upload {
    pub(crate) fn new(file: Arc<DataFile>, is_for_snapshot: bool) -> Self {
        let source = (file.is_local(), file.name_at(&file.nearest()));
        Self { file, offset: 0, checksum: Xxh3Default::new(), is_for_snapshot, source }
    }

    /// Reads the next bytes and returns how many; zero at the end. The last bytes come only if the
    /// checksum of the whole file is right.
    pub fn read(&mut self, into: &mut [u8]) -> Result<usize> {
        let info = self.file.info;
        let len = (info.len - self.offset).min(into.len() as u64) as usize;
        if len > 0 {
            let read = self.file.read_into(self.offset, &mut into[..len], false, |_| true);
            read.inspect_err(|failure| self.report(failure))?;
            self.checksum.update(&into[..len]);
            self.offset += len as u64;
        }
        if self.offset == info.len && self.checksum.digest() != info.checksum {
            let failure = Error::corrupt(&self.source.1, "the checksum of the whole file is wrong");
            self.report(&failure);
            return Err(failure);
        }
        if self.is_for_snapshot {
            self.file.files.counters.upload_bytes.add(len as u64);
        }
        Ok(len)
    }

    /// A damaged local file with no other copy would fail every checkpoint, so it fails the store.
    fn report(&self, failure: &Error) {
        if self.source.0
            && matches!(failure, Error::Corrupt { .. })
            && !self.file.give_up_local(failure)
        {
            self.file.files.status.halt(failure.clone());
        }
    }
}

impl DataFile {
    /// Passes the whole file to `write` in pieces. The last piece comes only if all were sound.
    pub(super) fn stream(
        self: &Arc<Self>,
        check: &dyn Fn() -> Result<()>,
        mut write: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = vec![0; self.files.budget.write_bytes()];
        let _charge = self.files.budget.charge(Purpose::Transfer, buffer.len());
        let mut upload = Upload::new(self.clone(), false);
        loop {
            check()?;
            match upload.read(&mut buffer)? {
                0 => return Ok(()),
                len => write(&buffer[..len])?,
            }
        }
    }
}
