//! The places that the filters of a state ruled out lately. A write that follows a miss, and a join
//! that probes a hot key with no match, then need not ask every run again.

use crate::row::Place;

const NOWHERE: Place = Place::MAX;
/// A state gets this many entries once it has shown that it needs more than one.
const ENTRIES: usize = 512;
const GROW_AFTER: u32 = 4096;

pub(super) struct Absences {
    places: Box<[Place]>,
    added: u32,
}

impl Absences {
    pub fn new() -> Self {
        Self { places: [NOWHERE].into(), added: 0 }
    }

    #[inline]
    fn entry(&mut self, place: Place) -> &mut Place {
        &mut self.places[place as usize & (self.places.len() - 1)]
    }

    #[inline]
    pub fn holds(&mut self, place: Place) -> bool {
        *self.entry(place) == place
    }

    #[inline]
    pub fn add(&mut self, place: Place) {
        self.added = self.added.saturating_add(1);
        if self.added == GROW_AFTER {
            self.places = vec![NOWHERE; ENTRIES].into();
        }
        *self.entry(place) = place;
    }

    /// A new run may hold any of them.
    pub fn clear(&mut self) {
        self.places.fill(NOWHERE);
    }
}
