//! The order in which timers fire: by time, then by the place of their state, so that windows which
//! end together read their state in file order.
//!
//! In runs, each key group is one row, whose cell keys are a position followed by the timer.

use crate::row::{Place, key_group_of, place};

const TIME_BYTES: usize = 8;
const POSITION_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    /// The timer's first bytes: in Flink, its time with the sign bit flipped.
    pub order: u64,
    pub place: Place,
}

impl Position {
    pub const FIRST: Self = Self { order: 0, place: 0 };
    /// After every timer: Flink has no key group that high.
    pub const END: Self = Self { order: u64::MAX, place: Place::MAX };

    #[inline]
    pub fn of(key_group: u16, element: &[u8]) -> Self {
        let order = element.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; TIME_BYTES];
            padded[..element.len()].copy_from_slice(element);
            padded
        });
        let rest = element.get(TIME_BYTES..).unwrap_or_default();
        Self { order: u64::from_be_bytes(order), place: place(key_group, rest) }
    }

    pub fn from_bytes(bytes: [u8; POSITION_BYTES]) -> Self {
        let bits = u128::from_be_bytes(bytes);
        Self { order: (bits >> 64) as u64, place: bits as u64 }
    }

    pub fn to_bytes(self) -> [u8; POSITION_BYTES] {
        (u128::from(self.order) << 64 | u128::from(self.place)).to_be_bytes()
    }

    pub fn of_cell(key: &[u8]) -> Self {
        key.first_chunk().map_or(Self::FIRST, |bytes| Self::from_bytes(*bytes))
    }

    /// The least cell key in a key group's row that is not before this position.
    pub fn first_key_in(self, key_group: u16) -> [u8; POSITION_BYTES] {
        let is_past = key_group < key_group_of(self.place);
        Self { place: if is_past { Place::MAX } else { self.place }, ..self }.to_bytes()
    }

    /// The time, as a run's bounds of last access hold it.
    pub fn time(self) -> i64 {
        self.order as i64 ^ i64::MIN
    }
}

pub(crate) fn element_of(cell_key: &[u8]) -> &[u8] {
    cell_key.get(POSITION_BYTES..).unwrap_or_default()
}
