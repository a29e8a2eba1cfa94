//! The places that the filters of a state ruled out lately. A write that follows a miss, and a join
//! that probes a hot key with no match, then need not ask every run again.

use crate::row::Place;

const NOWHERE: Place = Place::MAX;
/// A state gets this many entries once it has shown that it needs more than one.
const ENTRIES: usize = 512;
const GROW_AFTER: u32 = 4096;
const PATIENCE: u8 = 16;

pub(super) struct Absences {
    places: Box<[Place]>,
    added: u32,
    /// Answers in a row that ruled nothing out.
    futile: u8,
    chances: u8,
}

impl Absences {
    pub fn new() -> Self {
        Self { places: [NOWHERE].into(), added: 0, futile: 0, chances: 0 }
    }

    #[inline]
    fn entry(&mut self, place: Place) -> &mut Place {
        &mut self.places[place as usize & (self.places.len() - 1)]
    }

    #[inline]
    pub fn holds(&mut self, place: Place) -> bool {
        *self.entry(place) == place
    }

    /// Notes an answer of the filters.
    #[inline]
    pub fn note(&mut self, place: Place, is_absent: bool) {
        if !is_absent {
            self.futile = self.futile.saturating_add(1);
            return;
        }
        (self.added, self.futile) = (self.added.saturating_add(1), 0);
        if self.added == GROW_AFTER {
            self.places = vec![NOWHERE; ENTRIES].into();
        }
        *self.entry(place) = place;
    }

    /// While the filters keep finding the rows, only a sample of the writes asks them.
    #[inline]
    pub fn is_worth_asking(&mut self) -> bool {
        self.chances = self.chances.wrapping_add(1);
        self.futile < PATIENCE || self.chances.is_multiple_of(PATIENCE)
    }

    /// A new run may hold any of them.
    pub fn clear(&mut self) {
        self.places.fill(NOWHERE);
    }
}
