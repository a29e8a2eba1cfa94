//! A block: a few kilobytes of rows, checksummed and perhaps compressed. A row that does not fit
//! goes on in the next block under the same header.

use crate::encoding::{CHECKSUM_BYTES, Decoded, Decoder, Malformed, push_bytes, set_u32, unseal};
use crate::row::{Cell, Place};
use std::ops::Range;

/// Older cells of the row are hidden.
pub(super) const WHOLE: u8 = 1;
/// The row has more cells in the next block.
pub(super) const CONTINUES: u8 = 2;

const PLAIN: u8 = 0;
const LZ4: u8 = 1;
const HEADER_BYTES: usize = 5;
/// LZ4 cannot do better, so a block that claims to is damaged.
const MAX_LZ4_RATIO: usize = 255;

#[derive(Default)]
pub(super) struct BlockBuilder {
    rows: Vec<u8>,
    row_offsets: Vec<u8>,
    flags_at: usize,
    last_cell_at: Option<usize>,
}

impl BlockBuilder {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The block must still be shorter than 64 KiB.
    #[inline]
    pub fn start_row(&mut self, place: Place, key: &[u8], flags: u8) {
        self.row_offsets.extend_from_slice(&(self.rows.len() as u16).to_le_bytes());
        self.rows.extend_from_slice(&place.to_le_bytes());
        push_bytes(&mut self.rows, key);
        self.flags_at = self.rows.len();
        self.rows.push(flags);
        self.last_cell_at = None;
    }

    #[inline]
    pub fn push(&mut self, cell: &Cell) {
        self.last_cell_at = Some(self.rows.len());
        cell.push(&mut self.rows);
    }

    pub fn last_cell_key(&self) -> Option<&[u8]> {
        self.last_cell_at.map(|at| Cell::read(&self.rows[at..]).key)
    }

    pub fn continue_row(&mut self) {
        self.rows[self.flags_at] |= CONTINUES;
    }

    /// Appends the block to `out` and starts an empty one. Returns whether it was compressed.
    pub fn finish(&mut self, compress: bool, out: &mut Vec<u8>) -> bool {
        self.rows.extend_from_slice(&self.row_offsets);
        self.rows.extend_from_slice(&(self.row_offsets.len() as u16 / 2).to_le_bytes());
        let start = out.len();
        out.extend_from_slice(&[0, 0, 0, 0, PLAIN]);
        let is_compressed = compress && self.compress(out);
        if is_compressed {
            out[start + 4] = LZ4;
        } else {
            out.extend_from_slice(&self.rows);
        }
        let len = out.len() - start + CHECKSUM_BYTES;
        set_u32(out, start, len);
        let checksum = crc32fast::hash(&out[start..]);
        out.extend_from_slice(&checksum.to_le_bytes());
        self.rows.clear();
        self.rows.shrink_to(256 << 10);
        self.row_offsets.clear();
        is_compressed
    }

    /// Appends the compressed rows if that saves an eighth, which pays for the work in uploads.
    fn compress(&self, out: &mut Vec<u8>) -> bool {
        let start = out.len();
        out.extend_from_slice(&(self.rows.len() as u32).to_le_bytes());
        out.resize(start + 4 + lz4_flex::block::get_maximum_output_size(self.rows.len()), 0);
        let len = lz4_flex::compress_into(&self.rows, &mut out[start + 4..]).ok();
        let len = len.filter(|len| *len <= self.rows.len() / 8 * 7);
        out.truncate(len.map_or(start, |len| start + 4 + len));
        len.is_some()
    }
}

/// The stored block with which `bytes` start.
pub(super) fn first_block(bytes: &[u8]) -> Decoded<&[u8]> {
    let len = Decoder(bytes).u32()? as usize;
    bytes.get(..len).filter(|_| len >= HEADER_BYTES + CHECKSUM_BYTES).ok_or(Malformed)
}

/// Whether `bytes` are whole blocks with the right checksums.
pub(super) fn are_sound(mut bytes: &[u8]) -> bool {
    while let Ok(block) = first_block(bytes)
        && unseal(block).is_ok()
    {
        bytes = &bytes[block.len()..];
    }
    bytes.is_empty()
}

/// Where the parts of an opened block lie in a buffer.
#[derive(Clone, Default)]
pub(super) struct Block {
    rows: Range<usize>,
    pub row_count: usize,
}

/// Where the parts of one row of a block lie in a buffer.
#[derive(Clone, Default)]
pub(super) struct Fragment {
    pub place: Place,
    pub key: Range<usize>,
    pub flags: u8,
    pub cells: Range<usize>,
}

impl Block {
    /// Opens the block at `stored`. A compressed one is inflated into `buffer` after `keep` bytes.
    pub fn open(buffer: &mut Vec<u8>, stored: Range<usize>, keep: usize) -> Decoded<Self> {
        let mut payload = stored.start + HEADER_BYTES..stored.end - CHECKSUM_BYTES;
        match buffer[stored.start + 4] {
            PLAIN => {}
            LZ4 => {
                let len = Decoder(&buffer[payload.clone()]).u32()? as usize;
                if len > payload.len() * MAX_LZ4_RATIO {
                    return Err(Malformed);
                }
                buffer.resize(buffer.len().max(keep + len), 0);
                let (kept, inflated) = buffer.split_at_mut(keep);
                let written = lz4_flex::decompress_into(&kept[payload][4..], &mut inflated[..len]);
                payload = keep..keep + written.map_err(|_| Malformed)?;
            }
            _ => return Err(Malformed),
        }
        let (rest, count) = buffer[payload.clone()].split_last_chunk().ok_or(Malformed)?;
        let row_count = usize::from(u16::from_le_bytes(*count));
        let len =
            rest.len().checked_sub(2 * row_count).filter(|_| row_count > 0).ok_or(Malformed)?;
        Ok(Self { rows: payload.start..payload.start + len, row_count })
    }

    #[inline]
    fn row_start(&self, buffer: &[u8], index: usize) -> usize {
        if index == self.row_count {
            return self.rows.end;
        }
        let at = self.rows.end + 2 * index;
        self.rows.start + usize::from(u16::from_le_bytes([buffer[at], buffer[at + 1]]))
    }

    #[inline]
    pub fn fragment(&self, buffer: &[u8], index: usize) -> Decoded<Fragment> {
        let end = self.row_start(buffer, index + 1);
        let mut row = Decoder(buffer.get(self.row_start(buffer, index)..end).ok_or(Malformed)?);
        let (place, key_len) = (row.u64()?, row.bytes()?.len());
        let key_end = end - row.0.len();
        Ok(Fragment {
            place,
            key: key_end - key_len..key_end,
            flags: row.u8()?,
            cells: key_end + 1..end,
        })
    }

    /// The index of the first row at or after `place`; the row count if there is none.
    pub fn first_row_from(&self, buffer: &[u8], place: Place) -> usize {
        let offsets = buffer[self.rows.end..][..2 * self.row_count].as_chunks().0;
        offsets.partition_point(|offset| {
            let row = buffer.get(self.rows.start + usize::from(u16::from_le_bytes(*offset))..);
            Decoder(row.unwrap_or_default()).u64().is_ok_and(|held| held < place)
        })
    }
}
