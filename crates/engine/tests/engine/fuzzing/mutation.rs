//! Damage, and the repair of checksums that lets it reach the parsers.

use std::ops::Range;

use fastrand::Rng;

use crate::model::workload::pick;

/// Splits a file into the pieces that end in their own checksum. No byte may be left over.
pub fn sealed_pieces(file: &[u8]) -> Vec<Range<usize>> {
    let (mut pieces, mut start, mut checksum) = (Vec::new(), 0, crc32fast::Hasher::new());
    let mut next = 0;
    while next + 4 < file.len() {
        checksum.update(&file[next..=next]);
        next += 1;
        if file[next..next + 4] == checksum.clone().finalize().to_le_bytes() {
            pieces.push(start..next + 4);
            (start, next, checksum) = (next + 4, next + 4, crc32fast::Hasher::new());
        }
    }
    assert_eq!(start, file.len(), "the rest has no checksum");
    pieces
}

pub fn reseal(piece: &mut [u8]) {
    if let Some((body, checksum)) = piece.split_last_chunk_mut() {
        *checksum = crc32fast::hash(body).to_le_bytes();
    }
}

/// Changes a few bytes, favouring the values and the ends at which parsers go wrong.
pub fn scribble(bytes: &mut [u8], rng: &mut Rng) {
    let length = bytes.len();
    let place = match rng.u8(..4) {
        0 => rng.usize(..length.min(24)),
        1 => length - 1 - rng.usize(..length.min(24)),
        _ => rng.usize(..length),
    };
    let span = place..length.min(place + pick(rng, &[1, 1, 2, 4, 8, 16]));
    match rng.u8(..6) {
        0 => bytes[place] ^= 1 << rng.u8(..8),
        1 => bytes[place] = bytes[place].wrapping_add_signed(rng.i8(-4..=4)),
        2 => rng.fill(&mut bytes[span]),
        3 => bytes.copy_within(span.clone(), rng.usize(..=length - span.len())),
        _ => bytes[span].fill(pick(rng, &[0, 1, 0x7F, 0x80, 0xFF])),
    }
}

/// Also changes the length, which is how a small varint becomes a huge one.
pub fn splice(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let place = rng.usize(..bytes.len());
    match rng.u8(..8) {
        0 => drop(bytes.drain(
            place..bytes.len().min(place + rng.usize(1..40)).min(bytes.len() - 1).max(place),
        )),
        1 => {
            let copied = bytes[rng.usize(..=place)..place].to_vec();
            bytes.splice(place..place, copied);
        }
        2 | 3 => drop(bytes.splice(place..place, vec![0xFF; rng.usize(1..10)])),
        _ => scribble(bytes, rng),
    }
}
