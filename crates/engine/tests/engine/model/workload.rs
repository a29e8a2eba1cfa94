//! Random operations. Each workload favours a few states, sizes and calls, because a history that
//! does a little of everything never does enough of anything.

use fastrand::Rng;
use thalweg_engine::{KeyGroups, Shape};

use super::catalog::{Ageing, STATE_COUNT, STATES};
use super::contents::{Bytes, Cell, RowKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Write,
    WriteMany,
    Remove,
    RemoveMany,
    Clear,
    Read,
    Probe,
    Scan,
}

const ACTIONS: [(Action, usize); 8] = [
    (Action::Write, 12),
    (Action::WriteMany, 3),
    (Action::Remove, 4),
    (Action::RemoveMany, 1),
    (Action::Clear, 1),
    (Action::Read, 6),
    (Action::Probe, 2),
    (Action::Scan, 3),
];

pub struct Operation {
    pub state: usize,
    pub row: RowKey,
    pub action: Action,
}

pub struct Workload {
    pub rng: Rng,
    pub key_groups: KeyGroups,
    /// Repeated in proportion to their weight, as are the actions.
    states: Vec<usize>,
    actions: Vec<Action>,
    rows: u32,
    cells: u32,
    usual_value_bytes: usize,
    largest_value_bytes: usize,
    serial: u64,
    watermark: u64,
}

impl Workload {
    pub fn new(seed: u64, key_groups: KeyGroups) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut states = Vec::new();
        for _ in 0..pick(&mut rng, &[1, 2, 4, 16]) {
            states.push(rng.usize(..STATE_COUNT));
        }
        let mut actions = Vec::new();
        for (action, weight) in ACTIONS {
            actions.extend(vec![action; weight * pick(&mut rng, &[1, 1, 4])]);
        }
        Self {
            key_groups,
            states,
            actions,
            rows: pick(&mut rng, &[2, 12, 60, 400]),
            cells: pick(&mut rng, &[4, 40, 400]),
            usual_value_bytes: pick(&mut rng, &[8, 40, 300]),
            largest_value_bytes: pick(&mut rng, &[50, 1_000, 1_000, 5_000, 70_000]),
            serial: 0,
            watermark: 1_000,
            rng,
        }
    }

    pub fn operation(&mut self) -> Operation {
        Operation {
            state: self.state(),
            row: self.row(),
            action: pick(&mut self.rng, &self.actions),
        }
    }

    pub fn state(&mut self) -> usize {
        pick(&mut self.rng, &self.states)
    }

    pub fn row(&mut self) -> RowKey {
        let hot = self.rng.bool();
        let number = self.rng.u32(..if hot { self.rows.min(5) } else { self.rows });
        let width = u32::from(self.key_groups.last - self.key_groups.first) + 1;
        let key_group = self.key_groups.first + (number * 37 % width) as u16;
        (key_group, key(number))
    }

    pub fn cell_number(&mut self) -> u32 {
        self.rng.u32(..self.cells)
    }

    /// Ascending, like the engine's keys of list elements.
    pub fn list_key(&mut self) -> Bytes {
        self.serial += 1;
        self.serial.to_be_bytes().into()
    }

    pub fn cell(&mut self, state: usize, now: i64, lifetime_millis: Option<i64>) -> Cell {
        let declared = &STATES[state];
        let mut value = Vec::new();
        if declared.shape == Shape::Map {
            value.push(0);
        }
        // A time in the past lets a new cell expire before the one that it replaced.
        let age = pick(&mut self.rng, &[0, 0, 0, 700, 20_000]);
        let accessed_at = (declared.ageing == Ageing::Ttl).then_some(now - age);
        value.extend(accessed_at.iter().flat_map(|time| time.to_be_bytes()));
        // Cells that may vanish are told apart by their values.
        if declared.ageing != Ageing::Never || self.rng.u8(..16) > 0 {
            value.extend_from_slice(&self.list_key());
            let most = match self.rng.u8(..100) {
                0 => self.largest_value_bytes,
                _ => self.usual_value_bytes,
            };
            let start = value.len();
            value.resize(start + self.rng.usize(..most), self.serial as u8);
            if self.rng.u8(..4) == 0 {
                self.rng.fill(&mut value[start..]);
            }
        }
        Cell {
            value: value.into(),
            accessed_at,
            expires_at: lifetime_millis.map(|lifetime| now + lifetime),
        }
    }

    /// Mostly a little ahead of the watermark; sometimes behind it, at an extreme, or with no whole time.
    pub fn timer(&mut self, row: &RowKey) -> Vec<u8> {
        self.watermark += u64::from(self.rng.u8(..8) == 0);
        let time = match self.rng.u8(..64) {
            0 => return row.0.to_be_bytes().to_vec(),
            1 => pick(&mut self.rng, &[0, u64::MAX]),
            2..8 => self.rng.u64(..self.watermark),
            _ => self.watermark + u64::from(self.cell_number()),
        };
        [&time.to_be_bytes()[..], &row.0.to_be_bytes(), &row.1].concat()
    }
}

/// Distinct keys that include the empty one, long ones, and prefixes of one another.
pub fn key(number: u32) -> Bytes {
    let mut key = (number / 4).to_be_bytes().to_vec();
    match number % 4 {
        _ if number == 0 => key.clear(),
        0 => {}
        1 => key.push(0),
        2 => key.extend([0xFF; 9]),
        _ if number % 64 == 3 => key.extend([7; 300]),
        _ => key[0] = 0xFF,
    }
    key.into()
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
