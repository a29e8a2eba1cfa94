//! Large values that are kept apart, so that compaction copies only a pointer to them.

use super::Run;
use crate::Result;
use crate::encoding::{CHECKSUM_BYTES, Decoded, Decoder, unseal};
use crate::files::{DataFile, FileId, FileWriter};
use crate::row::TIMESTAMP_END;
use std::sync::Arc;

/// A pointer starts as its value does, so that expiry needs no look at the blob.
pub(super) const POINTER_BYTES: usize = TIMESTAMP_END + 16 + 8 + 4;

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub file: FileId,
    offset: u64,
    len: u32,
}

impl Pointer {
    fn decode(bytes: &[u8]) -> Decoded<Self> {
        let mut rest = Decoder(bytes);
        rest.take(TIMESTAMP_END)?;
        Ok(Self { file: FileId(rest.u128()?), offset: rest.u64()?, len: rest.u32()? })
    }

    pub fn stored_bytes(&self) -> u64 {
        u64::from(self.len) + CHECKSUM_BYTES as u64
    }

    /// Writes a value that is longer than a pointer. Returns the pointer, also encoded.
    pub(super) fn write(
        writer: &mut FileWriter,
        value: &[u8],
    ) -> Result<(Self, [u8; POINTER_BYTES])> {
        let pointer = Self { file: writer.id, offset: writer.offset(), len: value.len() as u32 };
        writer.buffer.extend_from_slice(value);
        writer.buffer.extend_from_slice(&crc32fast::hash(value).to_le_bytes());
        writer.spill()?;
        let mut encoded = [0; POINTER_BYTES];
        let (head, rest) = encoded.split_at_mut(TIMESTAMP_END);
        head.copy_from_slice(&value[..TIMESTAMP_END]);
        rest[..16].copy_from_slice(&pointer.file.0.to_le_bytes());
        rest[16..24].copy_from_slice(&pointer.offset.to_le_bytes());
        rest[24..].copy_from_slice(&pointer.len.to_le_bytes());
        Ok((pointer, encoded))
    }

    /// Reads the value into `buffer`, in place of what it held.
    pub fn read(&self, file: &DataFile, buffer: &mut Vec<u8>) -> Result<()> {
        file.read(self.offset, self.stored_bytes(), buffer, |sealed| unseal(sealed).is_ok())?;
        buffer.truncate(self.len as usize);
        Ok(())
    }
}

impl Run {
    /// Decodes a pointer of this run, and finds its blob file.
    pub fn follow(&self, encoded: &[u8]) -> Result<(Pointer, &Arc<DataFile>)> {
        let found = Pointer::decode(encoded).ok().and_then(|pointer| {
            let index = self.blobs.binary_search_by_key(&pointer.file, |(file, _)| file.info.id);
            Some((pointer, &self.blobs[index.ok()?].0))
        });
        found.ok_or_else(|| {
            self.file.corrupt("a cell points to a blob file that its run does not list")
        })
    }
}
