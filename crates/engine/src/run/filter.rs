//! A blocked Bloom filter of two planes. A key sets four bits in one word of each, side by side, so
//! a probe is one cache miss. Both planes pass about 1 absent key in 200; the first alone, at half
//! the memory, 1 in 20; and that folded to half again, 1 in 4.

use crate::row::{Place, mix};

pub(super) const PLANES: usize = 2;
const BITS_PER_KEY_AND_PLANE: usize = 7;

/// Says that a run holds the row.
#[inline]
pub(super) fn row_hash(place: Place) -> u64 {
    mix(place)
}

/// Says that a run hides all older cells of the row.
#[inline]
pub(super) fn whole_row_hash(place: Place) -> u64 {
    mix(!place)
}

/// Says that a run holds the cell.
#[inline]
pub(super) fn cell_hash(place: Place, key: &[u8]) -> u64 {
    mix(xxhash_rust::xxh3::xxh3_64(key) ^ mix(place))
}

#[inline]
fn block_of(hash: u64, blocks: usize) -> usize {
    ((u128::from(hash) * blocks as u128) >> 64) as usize
}

#[inline]
fn mask(hash: u64, plane: usize) -> u64 {
    let bits = hash >> (24 * plane);
    1 << (bits & 63) | 1 << (bits >> 6 & 63) | 1 << (bits >> 12 & 63) | 1 << (bits >> 18 & 63)
}

#[derive(Clone, Default)]
pub(crate) struct Filter {
    /// The planes, interleaved.
    pub words: Box<[u64]>,
    blocks: usize,
    /// How much of the filter is left: both planes, one, one folded, or nothing.
    quarters: usize,
}

impl Filter {
    pub fn build(hashes: &[u64]) -> Self {
        let blocks = (hashes.len() * BITS_PER_KEY_AND_PLANE).div_ceil(64);
        let mut words = vec![0; blocks * PLANES];
        for &hash in hashes {
            let block = &mut words[block_of(hash, blocks) * PLANES..][..PLANES];
            block.iter_mut().enumerate().for_each(|(plane, word)| *word |= mask(hash, plane));
        }
        Self::from_words(words.into())
    }

    pub fn from_words(words: Box<[u64]>) -> Self {
        Self { blocks: words.len() / PLANES, quarters: if words.is_empty() { 0 } else { 4 }, words }
    }

    /// The words that a probe reads.
    #[inline]
    pub fn words_for(&self, hash: u64) -> &[u64] {
        &self.words[block_of(hash, self.blocks) * self.quarters / PLANES..]
    }

    #[inline]
    pub fn may_contain(&self, hash: u64) -> bool {
        let missing = |word: u64, plane| !word & mask(hash, plane);
        let words = self.words_for(hash);
        match self.quarters {
            0 => true,
            4 => missing(words[0], 0) | missing(words[1], 1) == 0,
            _ => missing(words[0], 0) == 0,
        }
    }

    pub fn keep_quarters(&mut self, quarters: usize) {
        while self.quarters > quarters {
            let pairs = self.words.chunks(2);
            self.words = match self.quarters {
                4 => pairs.map(|planes| planes[0]).collect(),
                2 => pairs.map(|neighbours| neighbours.iter().fold(0, |a, b| a | b)).collect(),
                _ => Box::default(),
            };
            self.quarters /= 2;
        }
    }
}
