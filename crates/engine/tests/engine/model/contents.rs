//! The model itself: sorted maps, shared until written so that a checkpoint's copy is cheap.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use thalweg_engine::KeyGroups;

use super::catalog::STATE_COUNT;

pub type Bytes = Arc<[u8]>;
/// A key group and a row key.
pub type RowKey = (u16, Bytes);
pub type Cells = BTreeMap<Bytes, Cell>;
/// A timer's first eight bytes, its key group, and all its bytes.
pub type Timer = (u64, u16, Bytes);

#[derive(Clone)]
pub struct Cell {
    pub value: Bytes,
    pub accessed_at: Option<i64>,
    pub expires_at: Option<i64>,
}

#[derive(Clone, Default)]
pub struct StateContents {
    pub rows: BTreeMap<RowKey, Arc<Cells>>,
    pub timers: BTreeSet<Timer>,
}

impl StateContents {
    pub fn cells(&self, row: &RowKey) -> &Cells {
        static NONE: Cells = Cells::new();
        self.rows.get(row).map_or(&NONE, |cells| cells)
    }

    pub fn cells_mut(&mut self, row: &RowKey) -> &mut Cells {
        Arc::make_mut(self.rows.entry(row.clone()).or_default())
    }

    /// Takes over what `other` holds in `key_groups`.
    pub fn adopt(&mut self, other: &Self, key_groups: KeyGroups) {
        let rows = other.rows.iter().filter(|row| key_groups.contains(row.0.0));
        self.rows.extend(rows.map(|(key, cells)| (key.clone(), cells.clone())));
        let timers = other.timers.iter();
        self.timers.extend(timers.filter(|timer| key_groups.contains(timer.1)).cloned());
    }
}

#[derive(Clone, Default)]
pub struct Contents(pub [Arc<StateContents>; STATE_COUNT]);

impl Contents {
    pub fn state_mut(&mut self, state: usize) -> &mut StateContents {
        Arc::make_mut(&mut self.0[state])
    }

    pub fn adopt(&mut self, other: &Self, key_groups: KeyGroups) {
        for (state, contents) in other.0.iter().enumerate() {
            self.state_mut(state).adopt(contents, key_groups);
        }
    }
}

pub fn timer(key_group: u16, element: &[u8]) -> Timer {
    let mut time = [0; 8];
    let length = element.len().min(8);
    time[..length].copy_from_slice(&element[..length]);
    (u64::from_be_bytes(time), key_group, element.into())
}
