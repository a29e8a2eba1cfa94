//! Which runs make up each state. Versions are immutable, so holding one pins its files.

mod lookup;
mod merge;
mod view;

use crate::files::{DataFile, FileId};
use crate::row::{KeyGroups, Shape, key_group_of};
use crate::run::Run;
use crate::timer::Position;
pub(crate) use lookup::Filters;
pub(crate) use merge::Merge;
use std::collections::BTreeMap;
use std::sync::Arc;
pub use view::{Cursor, Detail, Entry, View};

/// A run as one store sees it. Restores and compactions only ever narrow what it shows.
#[derive(Clone)]
pub(crate) struct Slice {
    pub run: Arc<Run>,
    pub key_groups: KeyGroups,
    /// Timers before this have fired.
    pub fired_before: Position,
}

impl Slice {
    pub fn new(run: Arc<Run>, key_groups: KeyGroups) -> Self {
        Self { run, key_groups, fired_before: Position::FIRST }
    }

    /// The part within `key_groups`, if it can hold any row.
    pub fn clip(&self, key_groups: KeyGroups) -> Option<Self> {
        let key_groups = self.key_groups.intersect(key_groups)?;
        key_groups.intersect(self.stored_key_groups())?;
        Some(Self { key_groups, ..self.clone() })
    }

    pub fn stored_key_groups(&self) -> KeyGroups {
        let places = &self.run.info.places;
        KeyGroups { first: key_group_of(*places.start()), last: key_group_of(*places.end()) }
    }

    pub fn bytes(&self) -> u64 {
        self.run.bytes_in(self.key_groups)
    }

    /// Each file with about how many of its bytes the slice uses.
    pub fn file_use(&self) -> impl Iterator<Item = (&Arc<DataFile>, u64)> {
        let bytes = self.bytes();
        let share = bytes as f64 / self.run.len().max(1) as f64;
        let blobs =
            self.run.blobs.iter().map(move |(file, used)| (file, (*used as f64 * share) as u64));
        [(&self.run.file, bytes)].into_iter().chain(blobs)
    }

    pub fn bytes_with_blobs(&self) -> u64 {
        self.file_use().map(|(_, bytes)| bytes).fold(0, u64::saturating_add)
    }
}

/// Key groups for which the same slices are visible.
struct Span {
    key_groups: KeyGroups,
    /// Newest first.
    slices: Vec<u32>,
}

/// The slices of one state. Their order says which is newer only where they share a key group.
#[derive(Default)]
pub(crate) struct StateRuns {
    /// Oldest first.
    pub slices: Vec<Slice>,
    spans: Vec<Span>,
}

impl StateRuns {
    pub fn new(slices: Vec<Slice>) -> Arc<Self> {
        let ends =
            |slice: &Slice| [slice.key_groups.first.into(), u32::from(slice.key_groups.last) + 1];
        let mut cuts: Vec<u32> = slices.iter().flat_map(ends).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let span = |pair: &[u32]| {
            let key_groups = KeyGroups { first: pair[0] as u16, last: (pair[1] - 1) as u16 };
            let shows = |index: &u32| slices[*index as usize].key_groups.contains(key_groups.first);
            Span { key_groups, slices: (0..slices.len() as u32).rev().filter(shows).collect() }
        };
        Arc::new(Self { spans: cuts.windows(2).map(span).collect(), slices })
    }

    /// These slices with newer ones on top, after the timers before `fired_before` have fired.
    pub fn with(
        &self,
        fired_before: Position,
        newer: impl IntoIterator<Item = Slice>,
    ) -> Arc<Self> {
        let fired =
            |old: &Slice| Slice { fired_before: old.fired_before.max(fired_before), ..old.clone() };
        Self::new(self.slices.iter().map(fired).chain(newer).collect())
    }

    /// These slices with `new` wherever they have `old`.
    pub fn replacing(self: &Arc<Self>, old: &Arc<Run>, new: &Arc<Run>) -> Arc<Self> {
        let is_old = |slice: &Slice| Arc::ptr_eq(&slice.run, old);
        if !self.slices.iter().any(is_old) {
            return self.clone();
        }
        let replaced = |slice: &Slice| Slice {
            run: if is_old(slice) { new } else { &slice.run }.clone(),
            ..*slice
        };
        Self::new(self.slices.iter().map(replaced).collect())
    }

    /// The slices that show a key group, newest first.
    #[inline]
    pub fn showing(&self, key_group: u16) -> impl DoubleEndedIterator<Item = &Slice> + Clone {
        let index = self.spans.partition_point(|span| span.key_groups.last < key_group);
        let span = self.spans.get(index).filter(|span| span.key_groups.first <= key_group);
        span.map_or(&[][..], |span| &span.slices).iter().map(|index| &self.slices[*index as usize])
    }

    /// `key_groups` in ascending pieces, in each of which the same slices are visible.
    pub fn spans(&self, key_groups: KeyGroups) -> impl DoubleEndedIterator<Item = KeyGroups> {
        self.spans.iter().filter_map(move |span| span.key_groups.intersect(key_groups))
    }

    /// The most slices that show one key group.
    pub fn depth(&self) -> usize {
        self.spans.iter().map(|span| span.slices.len()).max().unwrap_or(0)
    }
}

#[derive(Clone)]
pub(crate) struct StateVersion {
    pub name: Arc<str>,
    pub shape: Shape,
    pub runs: Arc<StateRuns>,
}

/// All states of a store at one moment, by their ids.
#[derive(Clone)]
pub(crate) struct Version {
    pub key_groups: KeyGroups,
    pub states: Vec<StateVersion>,
    /// The key of the next list element.
    pub next_sequence: u64,
}

impl Version {
    pub fn slices(&self) -> impl Iterator<Item = &Slice> {
        self.states.iter().flat_map(|state| &state.runs.slices)
    }

    /// Every file, with about how many of its bytes are in use.
    pub fn files(&self) -> BTreeMap<FileId, (Arc<DataFile>, u64)> {
        let mut files = BTreeMap::new();
        for (file, bytes) in self.slices().flat_map(Slice::file_use) {
            let (_, used) = files.entry(file.info.id).or_insert_with(|| (file.clone(), 0));
            *used = bytes.saturating_add(*used);
        }
        files
    }
}
