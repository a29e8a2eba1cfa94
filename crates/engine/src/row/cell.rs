//! A cell and its encoding, which is the same in memory and in runs.

use crate::encoding::{
    Decoded, Decoder, Malformed, push_bytes, push_varint, varint_len, write_varint,
};

/// The expiry of a cell that has none.
pub(crate) const NEVER: i64 = i64::MAX;

/// By number. A `match` would become an indirect jump for every cell.
const KINDS: [Kind; 3] = [Kind::Value, Kind::Tombstone, Kind::Blob];
const KIND_MASK: u64 = 3;
const EXPIRES: u64 = 4;
const TAG_BITS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Value,
    Tombstone,
    /// The value is a pointer into a blob file. Only runs hold these.
    Blob,
}

#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    pub expiry: i64,
    pub kind: Kind,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn value(key: &'a [u8], value: &'a [u8], expiry: i64) -> Self {
        Self { key, value, expiry, kind: Kind::Value }
    }

    #[inline(always)]
    pub fn tombstone(key: &'a [u8]) -> Self {
        Self { key, value: &[], expiry: NEVER, kind: Kind::Tombstone }
    }

    #[inline(always)]
    pub fn is_tombstone(&self) -> bool {
        self.kind == Kind::Tombstone
    }

    #[inline(always)]
    fn tag(&self) -> u64 {
        let expires = if self.expiry == NEVER { 0 } else { EXPIRES };
        (self.value.len() as u64) << TAG_BITS | expires | self.kind as u64
    }

    #[inline(always)]
    pub fn encoded_len(&self) -> usize {
        let expiry_len = if self.expiry == NEVER { 0 } else { 8 };
        let key_len = varint_len(self.key.len() as u64) + self.key.len();
        key_len + varint_len(self.tag()) + expiry_len + self.value.len()
    }

    /// Encodes at the start of `into`, which must be long enough.
    #[inline(always)]
    pub fn write(&self, into: &mut [u8]) {
        let mut rest = write_varint(into, self.key.len() as u64);
        if !self.key.is_empty() {
            let key;
            (key, rest) = rest.split_at_mut(self.key.len());
            key.copy_from_slice(self.key);
        }
        rest = write_varint(rest, self.tag());
        if self.expiry != NEVER {
            rest[..8].copy_from_slice(&self.expiry.to_le_bytes());
            rest = &mut rest[8..];
        }
        rest[..self.value.len()].copy_from_slice(self.value);
    }

    #[inline(always)]
    pub fn push(&self, out: &mut Vec<u8>) {
        push_bytes(out, self.key);
        push_varint(out, self.tag());
        if self.expiry != NEVER {
            out.extend_from_slice(&self.expiry.to_le_bytes());
        }
        out.extend_from_slice(self.value);
    }

    #[inline(always)]
    pub fn decode(from: &mut Decoder<'a>) -> Decoded<Self> {
        let key = from.bytes()?;
        let tag = from.varint()?;
        let kind = *KINDS.get((tag & KIND_MASK) as usize).ok_or(Malformed)?;
        let expiry = if tag & EXPIRES == 0 { NEVER } else { from.i64()? };
        Ok(Self { key, value: from.take((tag >> TAG_BITS) as usize)?, expiry, kind })
    }

    /// The cell at the start of bytes that this process encoded.
    #[inline(always)]
    pub fn read(bytes: &'a [u8]) -> Self {
        Self::decode(&mut Decoder(bytes)).expect("a cell in memory is well formed")
    }

    /// Every cell of bytes that this process encoded.
    pub fn read_all(bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        let mut rest = Decoder(bytes);
        std::iter::from_fn(move || Self::decode(&mut rest).ok())
    }
}

/// The shortest prefix of `next` that sorts after `previous`.
pub(crate) fn separator<'a>(previous: &[u8], next: &'a [u8]) -> &'a [u8] {
    let shared = previous.iter().zip(next).take_while(|(a, b)| a == b).count();
    &next[..next.len().min(shared + 1)]
}
