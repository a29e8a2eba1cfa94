//! A sorted table of the points at which blocks, or partitions, begin. Each has a payload.
//!
//! A fence is a place alone, unless it falls between two keys of one place; then it has a separator.

use super::Target;
use crate::encoding::{Decoded, Decoder, push_bytes};
use crate::row::Place;

const GUESS_MARGIN: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Fences<'a, const PAYLOAD: usize> {
    places: &'a [[u8; 8]],
    payloads: &'a [[u8; PAYLOAD]],
    separator_ends: &'a [[u8; 4]],
    separators: &'a [u8],
}

impl<'a, const PAYLOAD: usize> Fences<'a, PAYLOAD> {
    #[inline]
    pub fn parse(bytes: &'a [u8]) -> Decoded<Self> {
        let mut rest = Decoder(bytes);
        let count = (rest.u32()? as usize).max(1);
        let (places, payloads) = (rest.arrays(count)?, rest.arrays(count)?);
        let separator_ends = rest.arrays(if rest.0.is_empty() { 0 } else { count })?;
        Ok(Self { places, payloads, separator_ends, separators: rest.0 })
    }

    /// At least one.
    #[inline]
    pub fn len(&self) -> usize {
        self.places.len()
    }

    #[inline]
    pub fn place(&self, index: usize) -> Place {
        Place::from_le_bytes(self.places[index])
    }

    #[inline]
    pub fn payload(&self, index: usize) -> [u8; PAYLOAD] {
        self.payloads[index]
    }

    /// The row key and cell key of a fence.
    fn separator(&self, index: usize) -> (&'a [u8], &'a [u8]) {
        let end = |index: usize| {
            self.separator_ends.get(index).map_or(0, |end| u32::from_le_bytes(*end) as usize)
        };
        let range = index.checked_sub(1).map_or(0, end)..end(index);
        let mut separator = Decoder(self.separators.get(range).unwrap_or_default());
        separator.bytes().map_or((&[], &[]), |row| (row, separator.0))
    }

    /// The last fence that is not after `place`, or the first.
    #[inline]
    pub fn find_place(&self, place: Place) -> usize {
        // Hashes spread rows evenly, so a guess is nearly always within a step or two.
        let (first, last) = (self.place(0), self.len() - 1);
        let share =
            place.saturating_sub(first) as f32 / self.place(last).saturating_sub(first) as f32;
        let guess = ((share * last as f32) as usize).min(last);
        let near = guess.saturating_sub(GUESS_MARGIN)..(guess + GUESS_MARGIN).min(last);
        let is_near = self.place(near.start) <= place && place < self.place(near.end);
        let range = if is_near { near } else { 0..self.len() };
        let is_passed = |fence: &[u8; 8]| Place::from_le_bytes(*fence) <= place;
        (range.start + self.places[range].partition_point(is_passed)).saturating_sub(1)
    }

    /// The last fence that is not after `target`, or the first.
    #[inline]
    pub fn find(&self, target: &Target) -> usize {
        let last = self.find_place(target.place);
        if self.place(last) == target.place { self.find_within_place(target, last) } else { last }
    }

    fn find_within_place(&self, target: &Target, last: usize) -> usize {
        let is_before = |fence: &[u8; 8]| Place::from_le_bytes(*fence) < target.place;
        let (mut low, mut high) = (self.places[..last].partition_point(is_before), last + 1);
        while low < high {
            let middle = (low + high) / 2;
            if self.separator(middle) <= (target.row, target.cell) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low.saturating_sub(1)
    }
}

/// A fence that has yet to be written.
#[derive(Clone, Default)]
pub(super) struct Fence {
    pub place: Place,
    separator: Vec<u8>,
}

impl Fence {
    pub fn set(&mut self, place: Place, separator: Option<(&[u8], &[u8])>) {
        self.place = place;
        self.separator.clear();
        if let Some((row, cell)) = separator {
            push_bytes(&mut self.separator, row);
            self.separator.extend_from_slice(cell);
        }
    }
}

#[derive(Default)]
pub(super) struct FencesBuilder {
    places: Vec<u8>,
    payloads: Vec<u8>,
    separator_ends: Vec<u8>,
    separators: Vec<u8>,
}

impl FencesBuilder {
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn push(&mut self, fence: &Fence, payload: &[u8]) {
        self.places.extend_from_slice(&fence.place.to_le_bytes());
        self.payloads.extend_from_slice(payload);
        self.separators.extend_from_slice(&fence.separator);
        self.separator_ends.extend_from_slice(&(self.separators.len() as u32).to_le_bytes());
    }

    /// Returns the table, and starts an empty one.
    pub fn finish(&mut self) -> Box<[u8]> {
        let count = (self.places.len() as u32 / 8).to_le_bytes();
        if self.separators.is_empty() {
            self.separator_ends.clear();
        }
        let parts =
            [&mut self.places, &mut self.payloads, &mut self.separator_ends, &mut self.separators];
        let table = [&count[..], parts[0], parts[1], parts[2], parts[3]].concat();
        parts.into_iter().for_each(Vec::clear);
        table.into()
    }
}
