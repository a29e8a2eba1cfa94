//! The primitives of every stored layout: little-endian integers, varints and checksums.
//! Decoding never panics and never allocates.

pub(crate) const CHECKSUM_BYTES: usize = 4;

/// The bytes do not follow the format. The caller knows which file to blame.
#[derive(Debug)]
pub(crate) struct Malformed;

pub(crate) type Decoded<T> = Result<T, Malformed>;

#[inline(always)]
pub(crate) fn varint_len(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// Writes at the start of `into` and returns the rest of it.
#[inline(always)]
pub(crate) fn write_varint(into: &mut [u8], mut value: u64) -> &mut [u8] {
    let mut at = 0;
    while value >= 0x80 {
        into[at] = value as u8 | 0x80;
        value >>= 7;
        at += 1;
    }
    into[at] = value as u8;
    &mut into[at + 1..]
}

#[inline(always)]
pub(crate) fn push_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Bytes after their length as a varint.
#[inline(always)]
pub(crate) fn push_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    push_varint(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Bytes after their length as four bytes, which the host reads faster than a varint.
#[inline(always)]
pub(crate) fn push_framed(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

/// Appends the checksum of all that `out` holds.
pub(crate) fn seal(out: &mut Vec<u8>) {
    let checksum = crc32fast::hash(out);
    out.extend_from_slice(&checksum.to_le_bytes());
}

/// The bytes before a checksum that matches them.
pub(crate) fn unseal(sealed: &[u8]) -> Decoded<&[u8]> {
    let (bytes, checksum) = sealed.split_last_chunk().ok_or(Malformed)?;
    if crc32fast::hash(bytes) == u32::from_le_bytes(*checksum) { Ok(bytes) } else { Err(Malformed) }
}

/// A number at a position that the caller has already checked.
#[inline(always)]
pub(crate) fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().expect("four bytes"))
}

#[inline(always)]
pub(crate) fn set_u32(bytes: &mut [u8], at: usize, value: usize) {
    bytes[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
}

/// Reads from the front of a slice.
pub(crate) struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Decoded<&'a [u8]> {
        self.0.split_off(..len).ok_or(Malformed)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline(always)]
    pub fn arrays<const N: usize>(&mut self, count: usize) -> Decoded<&'a [[u8; N]]> {
        Ok(self.take(count.checked_mul(N).ok_or(Malformed)?)?.as_chunks().0)
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Decoded<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Decoded<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Decoded<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Decoded<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline(always)]
    pub fn i64(&mut self) -> Decoded<i64> {
        self.array().map(i64::from_le_bytes)
    }

    pub fn u128(&mut self) -> Decoded<u128> {
        self.array().map(u128::from_le_bytes)
    }

    #[inline(always)]
    pub fn varint(&mut self) -> Decoded<u64> {
        let first = self.u8()?;
        if first < 0x80 {
            return Ok(first.into());
        }
        if let [second @ 0..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return Ok(u64::from(first & 0x7f) | u64::from(*second) << 7);
        }
        let mut value = u64::from(first & 0x7f);
        for shift in (7..64).step_by(7) {
            let byte = self.u8()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Malformed)
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let len = self.varint()?;
        self.take(len as usize)
    }
}
