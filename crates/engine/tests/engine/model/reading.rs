//! Reads a view a little at a time, and compares it with the model as it was when the view was taken.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use thalweg_engine::{Cursor, Detail, KeyGroups, Result, Shape, StateId, View};

use super::calendar::{Calendar, Judge, Presence};
use super::catalog::STATES;
use super::contents::{Bytes, Cell, RowKey, StateContents, timer};

/// A cell's key and value, where the read asked for them.
pub type Seen = (Option<Vec<u8>>, Option<Vec<u8>>);

pub struct Reading {
    cursor: Cursor,
    state: usize,
    key_groups: KeyGroups,
    only_rows: bool,
    expected: Arc<StateContents>,
    since: i64,
    rows: Vec<(RowKey, Vec<Seen>)>,
}

pub struct Subject {
    pub state: usize,
    pub id: StateId,
    pub key_groups: KeyGroups,
    pub expected: Arc<StateContents>,
    /// When the view was taken.
    pub since: i64,
}

impl Reading {
    pub fn new(view: &View, subject: Subject, detail: Detail) -> Self {
        Self {
            only_rows: matches!(detail, Detail::Rows),
            cursor: view.cursor(subject.id, subject.key_groups, detail),
            state: subject.state,
            key_groups: subject.key_groups,
            expected: subject.expected,
            since: subject.since,
            rows: Vec::new(),
        }
    }

    /// Reads on; returns true once all is read and found right.
    pub fn advance(&mut self, rng: &mut Rng, calendar: &Calendar) -> Result<bool> {
        let ended = match rng.bool() {
            true => self.read_entries(rng.usize(1..200))?,
            false => self.read_batch(rng.usize(1..20_000))?,
        };
        if ended {
            self.compare(calendar.judge(self.state, self.since));
        }
        Ok(ended)
    }

    pub fn finish(mut self, rng: &mut Rng, calendar: &Calendar) -> Result<()> {
        while !self.advance(rng, calendar)? {}
        Ok(())
    }

    fn read_entries(&mut self, count: usize) -> Result<bool> {
        for _ in 0..count {
            let Some(entry) = self.cursor.next()? else {
                return Ok(true);
            };
            if entry.starts_row {
                let row = (entry.key_group, entry.row.into());
                self.rows.push((row, Vec::new()));
            }
            let (row, cells) = self.rows.last_mut().expect("the first entry starts a row");
            assert_eq!((row.0, &*row.1), (entry.key_group, entry.row));
            cells.push((Some(entry.cell.to_vec()), Some(entry.value.to_vec())));
        }
        Ok(false)
    }

    fn read_batch(&mut self, bytes: usize) -> Result<bool> {
        let mut batch = Vec::new();
        let count = self.cursor.fill(bytes, &mut batch)?;
        let mut rest = &batch[..];
        for _ in 0..count {
            let header = rest.split_off(..3).unwrap();
            let key_group = u16::from_le_bytes([header[0], header[1]]);
            let row = take_field(&mut rest);
            if header[2] == 1 {
                self.rows.push(((key_group, row.into()), Vec::new()));
            }
            let (row, cells) = self.rows.last_mut().expect("the first entry starts a row");
            assert_eq!(row.0, key_group);
            cells.push((Some(take_field(&mut rest)), Some(take_field(&mut rest))));
        }
        assert!(rest.is_empty(), "a batch holds more than it counts");
        Ok(count == 0)
    }

    fn compare(&mut self, judge: Judge) {
        let declared = &STATES[self.state];
        let name = declared.name;
        assert!(self.rows.is_sorted_by_key(|row| row.0.0), "{name}: order");
        if declared.shape == Shape::Timers {
            return self.compare_timers();
        }
        let mut seen = BTreeSet::new();
        for (row, cells) in &mut self.rows {
            assert!(self.key_groups.contains(row.0), "{name}: foreign {row:?}");
            assert!(seen.insert(row.clone()), "{name}: {row:?} came twice");
            let expected = self.expected.cells(row);
            let presence = judge.any(expected.values());
            assert!(presence.allows(true), "{name}: a view has dead {row:?}");
            if self.only_rows {
                assert_eq!(cells.len(), 1, "{name}: {row:?} came twice");
                continue;
            }
            if declared.shape == Shape::List {
                cells.iter_mut().for_each(|cell| cell.0 = None);
            }
            if let Err(difference) = compare_cells(expected.iter(), cells, judge, true) {
                panic!("{name}: in a view of {row:?}, {difference}");
            }
        }
        for (row, cells) in &self.expected.rows {
            if self.key_groups.contains(row.0) && !seen.contains(row) {
                let presence = judge.any(cells.values());
                assert!(presence.allows(false), "{name}: a view lacks {row:?}");
            }
        }
    }

    fn compare_timers(&self) {
        let rows = self.rows.iter();
        let mut seen: Vec<_> = rows.map(|(row, _)| timer(row.0, &row.1)).collect();
        assert!(seen.is_sorted_by_key(|timer| (timer.1, timer.0)));
        seen.sort();
        let timers = self.expected.timers.iter();
        let expected: Vec<_> = timers.filter(|t| self.key_groups.contains(t.1)).collect();
        let extra = seen.iter().find(|t| expected.binary_search(t).is_err());
        assert_eq!(extra, None, "a view has a dead timer");
        let missing = expected.iter().find(|t| seen.binary_search(t).is_err());
        assert_eq!(missing, None, "a view lacks a timer");
        assert_eq!(seen.len(), expected.len(), "a view repeats a timer");
    }
}

/// Checks that `seen` is `expected` less what may have expired, or a prefix of that unless `whole`.
pub fn compare_cells<'a>(
    mut expected: impl Iterator<Item = (&'a Bytes, &'a Cell)>,
    seen: &[Seen],
    judge: Judge,
    whole: bool,
) -> std::result::Result<(), String> {
    for (place, (seen_key, seen_value)) in seen.iter().enumerate() {
        let describe = || {
            let value = seen_value.as_deref().map(abridge);
            format!("cell {place} is {seen_key:?} = {value:?}")
        };
        loop {
            let Some((key, cell)) = expected.next() else {
                return Err(format!("{}, which the model lacks", describe()));
            };
            let same = seen_key.as_ref().is_none_or(|seen| **seen == **key)
                && seen_value.as_ref().is_none_or(|seen| **seen == *cell.value);
            match judge.cell(cell) {
                Presence::Optional | Presence::Required if same => break,
                Presence::Required => {
                    let value = abridge(&cell.value);
                    return Err(format!("{}, not {key:?} = {value:?}", describe()));
                }
                _ => {}
            }
        }
    }
    if whole && let Some((key, _)) = expected.find(|e| judge.cell(e.1) == Presence::Required) {
        return Err(format!("{key:?} is missing after {} cells", seen.len()));
    }
    Ok(())
}

fn abridge(value: &[u8]) -> (usize, &[u8]) {
    (value.len(), &value[..value.len().min(20)])
}

/// Takes bytes that follow their length.
pub fn take_field(rest: &mut &[u8]) -> Vec<u8> {
    let length = u32::from_le_bytes(rest.split_off(..4).unwrap().try_into().unwrap());
    rest.split_off(..length as usize).unwrap().to_vec()
}
