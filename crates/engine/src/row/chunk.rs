//! Small elements that join a list in one call share a cell, so that they are read, flushed and
//! merged as one. A chunk starts with the latest time of last access of its elements, which is where
//! expiry looks in any cell of a list. The elements follow as a scan frames them.

use super::expiry::leading_time;
use crate::encoding::{Decoded, Decoder, Malformed, push_framed};

/// An eighth of a leaf: past this, a cell's own cost no longer shows.
const MAX_BYTES: usize = 512;
const TIME_BYTES: usize = 8;
const FRAME_BYTES: usize = 4;
/// The key of a chunk is a sequence number and a zero. That of a lone element lacks the zero.
const KEY_BYTES: usize = 9;

/// How many of `elements` go into the next cell: at least one.
#[inline]
pub(crate) fn count_fitting(elements: &[&[u8]]) -> usize {
    let mut bytes = TIME_BYTES;
    let fitting = elements.iter().take_while(|element| {
        bytes += FRAME_BYTES + element.len();
        bytes <= MAX_BYTES
    });
    fitting.count().max(1)
}

/// Room for the key and the value of a list's cell.
#[derive(Default)]
pub(crate) struct Packer {
    key: [u8; KEY_BYTES],
    value: Vec<u8>,
}

impl Packer {
    /// The key and the value of the cell that holds `elements`.
    #[inline]
    pub fn pack<'a>(&'a mut self, sequence: u64, elements: &[&'a [u8]]) -> (&'a [u8], &'a [u8]) {
        self.key[..KEY_BYTES - 1].copy_from_slice(&sequence.to_be_bytes());
        if let [alone] = elements {
            return (&self.key[..KEY_BYTES - 1], alone);
        }
        let times = elements.iter().map(|element| leading_time(element).unwrap_or(i64::MAX));
        self.value.clear();
        self.value.reserve(MAX_BYTES);
        self.value.extend_from_slice(&times.fold(i64::MIN, i64::max).to_be_bytes());
        elements.iter().for_each(|element| push_framed(&mut self.value, element));
        (&self.key, &self.value)
    }
}

/// Whether a cell of a list is a chunk.
#[inline(always)]
pub(crate) fn is_chunk(key: &[u8]) -> bool {
    key.len() == KEY_BYTES
}

/// A chunk's elements, each after its length.
#[inline(always)]
pub(crate) fn framed_elements(chunk: &[u8]) -> &[u8] {
    chunk.get(TIME_BYTES..).unwrap_or_default()
}

/// The element that lies `offset` bytes after the first, and the offset of the next if there is one.
pub(crate) fn element_at(chunk: &[u8], offset: usize) -> Decoded<(&[u8], Option<usize>)> {
    let elements = framed_elements(chunk);
    let mut rest = Decoder(elements.get(offset..).ok_or(Malformed)?);
    let length = rest.u32()?;
    let element = rest.take(length as usize)?;
    Ok((element, (!rest.0.is_empty()).then(|| elements.len() - rest.0.len())))
}
