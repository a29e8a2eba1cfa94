//! One store beside its model. Every call goes to both, and a wrong answer panics.
//!
//! After an error the two may differ, and the task must be dropped, as Flink would.

use std::hash::{DefaultHasher, Hash};
use std::ops::Bound;
use std::sync::Arc;

use fastrand::Rng;
use thalweg_engine::{
    Detail, KeyGroups, Parts, Result, Row, ScanLimit, Shape, StateId, StateOptions, Store,
};

use super::calendar::{Calendar, Judge};
use super::catalog::{Ageing, STATE_COUNT, STATES};
use super::contents::{Bytes, Cell, Contents, RowKey, StateContents, Timer, timer};
use super::reading::{Reading, Seen, Subject, compare_cells, take_field};
use super::workload::{Action, Operation, Workload, key, pick};

pub struct Task {
    pub store: Arc<Store>,
    pub key_groups: KeyGroups,
    pub contents: Contents,
    /// Of every answer that expiry leaves no choice about.
    pub digest: DefaultHasher,
    calendar: Arc<Calendar>,
    options: [StateOptions; STATE_COUNT],
    ids: [Option<StateId>; STATE_COUNT],
    /// Kept until a call says that the head changed, as the Java side does.
    heads: [Option<Option<Timer>>; STATE_COUNT],
}

/// A row, as the engine and as the model name it.
#[derive(Clone, Copy)]
struct Target<'a> {
    row: Row<'a>,
    state: usize,
    key: &'a RowKey,
}

impl Task {
    pub fn new(
        store: Arc<Store>,
        key_groups: KeyGroups,
        contents: Contents,
        calendar: Arc<Calendar>,
        options: [StateOptions; STATE_COUNT],
    ) -> Self {
        Self {
            store,
            key_groups,
            contents,
            digest: DefaultHasher::new(),
            calendar,
            options,
            ids: [None; STATE_COUNT],
            heads: Default::default(),
        }
    }

    /// Registers a state at its first use, so that ids differ between tasks and attempts.
    pub fn id(&mut self, state: usize) -> Result<StateId> {
        if let Some(id) = self.ids[state] {
            return Ok(id);
        }
        let id = self.store.state(STATES[state].name, STATES[state].shape)?;
        if let Some(ttl) = self.options[state].ttl_millis {
            self.calendar.enforce(state, ttl);
        }
        self.store.configure(id, self.options[state])?;
        self.ids[state] = Some(id);
        Ok(id)
    }

    pub fn registered(&self) -> Vec<(usize, StateId)> {
        let ids = self.ids.iter().enumerate();
        ids.filter_map(|(state, id)| Some((state, (*id)?))).collect()
    }

    pub fn apply(&mut self, operation: &Operation, workload: &mut Workload) -> Result<()> {
        let state = operation.state;
        let row = Row { state: self.id(state)?, key_group: operation.row.0, key: &operation.row.1 };
        let key = &operation.row;
        let target = Target { row, state, key };
        match (STATES[state].shape, operation.action) {
            (Shape::Timers, action) => self.on_timers(target, action, workload),
            (_, Action::Clear) | (Shape::Value, Action::Remove | Action::RemoveMany) => {
                self.contents.state_mut(state).rows.remove(key);
                self.store.clear(row)
            }
            (Shape::Value, action) => self.on_value(target, action, workload),
            (Shape::Map, action) => self.on_map(target, action, workload),
            (Shape::List, action) => self.on_list(target, action, workload),
        }
    }

    /// Opens a view of a state, or of one list.
    pub fn view(&mut self, state: usize, row: &RowKey, rng: &mut Rng) -> Result<Reading> {
        let mut subject = self.subject(state)?;
        if STATES[state].shape == Shape::List && rng.bool() {
            let mut expected = StateContents::default();
            *expected.cells_mut(row) = subject.expected.cells(row).clone();
            subject.expected = Arc::new(expected);
            let view =
                self.store.view_row(Row { state: subject.id, key_group: row.0, key: &row.1 })?;
            return Ok(Reading::new(&view, subject, Detail::Cells));
        }
        if rng.u8(..4) == 0 {
            subject.key_groups.first = row.0;
            subject.key_groups.last = rng.u16(row.0..=self.key_groups.last);
        }
        let detail = pick(rng, &[Detail::Rows, Detail::Cells]);
        Ok(Reading::new(&self.store.view(subject.id)?, subject, detail))
    }

    /// Compares all of every state.
    pub fn audit(&mut self, rng: &mut Rng) -> Result<()> {
        for state in 0..STATE_COUNT {
            let subject = self.subject(state)?;
            let view = self.store.view(subject.id)?;
            Reading::new(&view, subject, Detail::Cells).finish(rng, &self.calendar)?;
        }
        Ok(())
    }

    fn subject(&mut self, state: usize) -> Result<Subject> {
        Ok(Subject {
            state,
            id: self.id(state)?,
            key_groups: self.key_groups,
            expected: self.contents.0[state].clone(),
            since: self.calendar.now(),
        })
    }

    fn on_value(&mut self, target: Target, action: Action, workload: &mut Workload) -> Result<()> {
        if matches!(action, Action::Write | Action::WriteMany) {
            let cell = self.write(target, key(0), workload);
            return self.store.put(target.row, &cell.value);
        }
        self.check_value(target, &[], |store, out| store.get(target.row, out))
    }

    fn on_map(&mut self, target: Target, action: Action, workload: &mut Workload) -> Result<()> {
        let first = workload.cell_number();
        let count = match action {
            Action::WriteMany | Action::RemoveMany => workload.rng.u32(2..24),
            _ => 1,
        };
        for cell_key in (first..first + count).map(key) {
            match action {
                Action::Write | Action::WriteMany => {
                    let cell = self.write(target, cell_key.clone(), workload);
                    self.store.put_cell(target.row, &cell_key, &cell.value)?;
                }
                Action::Remove | Action::RemoveMany => {
                    let contents = self.contents.state_mut(target.state);
                    contents.cells_mut(target.key).remove(&cell_key);
                    self.store.remove_cell(target.row, &cell_key)?;
                }
                Action::Read => self.check_value(target, &cell_key, |store, out| {
                    store.get_cell(target.row, &cell_key, out)
                })?,
                Action::Probe if workload.rng.bool() => self.check_emptiness(target)?,
                Action::Probe => {
                    let present = self.store.contains_cell(target.row, &cell_key)?;
                    let cells = self.contents.0[target.state].cells(target.key);
                    let presence = self.judge(target).any(cells.get(&cell_key));
                    assert!(presence.allows(present), "{target} has {cell_key:?}: {present}");
                }
                _ => {
                    let after = workload.rng.bool().then(|| cell_key.to_vec());
                    self.check_scan(target, after, &mut workload.rng)?;
                }
            }
        }
        Ok(())
    }

    fn on_list(&mut self, target: Target, action: Action, workload: &mut Workload) -> Result<()> {
        let count = match action {
            Action::Write => 1,
            Action::WriteMany | Action::RemoveMany => workload.rng.usize(..24),
            Action::Probe => return self.check_emptiness(target),
            _ => return self.check_scan(target, None, &mut workload.rng),
        };
        if action == Action::RemoveMany {
            self.contents.state_mut(target.state).rows.remove(target.key);
        }
        let cells: Vec<_> =
            (0..count).map(|_| self.write(target, workload.list_key(), workload)).collect();
        let elements = cells.iter().map(|cell| &*cell.value);
        match action {
            Action::RemoveMany => self.store.replace(target.row, elements),
            _ => self.store.append(target.row, elements),
        }
    }

    fn on_timers(&mut self, target: Target, action: Action, workload: &mut Workload) -> Result<()> {
        let Target { row, state, .. } = target;
        let count = match action {
            Action::WriteMany | Action::RemoveMany => workload.rng.u32(2..24),
            _ => 1,
        };
        for _ in 0..count {
            let mut timer = timer(row.key_group, &workload.timer(target.key));
            let head_changed = match action {
                Action::Write | Action::WriteMany => {
                    self.contents.state_mut(state).timers.insert(timer.clone());
                    let key = &timer.2;
                    self.store.add_timer(Row { key, ..row })?
                }
                Action::Remove | Action::Clear => {
                    let timers = &mut self.contents.state_mut(state).timers;
                    if workload.rng.bool() {
                        timer = timers.range(&timer..).next().unwrap_or(&timer).clone();
                    }
                    timers.remove(&timer);
                    let (_, key_group, key) = &timer;
                    let key_group = *key_group;
                    self.store.remove_timer(Row { key, key_group, ..row })?
                }
                Action::Probe | Action::Scan => return self.check_head(target).map(drop),
                Action::Read | Action::RemoveMany => {
                    let head = self.check_head(target)?;
                    assert_eq!(self.store.poll_timer(row.state)?, head.is_some());
                    head.is_some_and(|head| self.contents.state_mut(state).timers.remove(&head))
                }
            };
            if head_changed {
                self.heads[state] = None;
            }
        }
        Ok(())
    }

    fn check_head(&mut self, target: Target) -> Result<Option<Timer>> {
        let mut element = Vec::new();
        let key_group = self.store.peek_timer(target.row.state, &mut element)?;
        let head = key_group.map(|key_group| timer(key_group, &element));
        let timers = &self.contents.0[target.state].timers;
        let rank = |timer: &Timer| (timer.0, timer.1);
        assert_eq!(head.as_ref().map(rank), timers.first().map(rank), "head");
        assert!(head.iter().all(|head| timers.contains(head)), "dead {head:?}");
        if let Some(cached) = self.heads[target.state].replace(head.clone()) {
            assert_eq!(head, cached, "the head changed, and no call said so");
        }
        head.hash(&mut self.digest);
        Ok(head)
    }

    fn write(&mut self, target: Target, key: Bytes, workload: &mut Workload) -> Cell {
        let lifetime = self.options[target.state].lifetime_millis;
        let cell = workload.cell(target.state, self.calendar.now(), lifetime);
        let contents = self.contents.state_mut(target.state);
        contents.cells_mut(target.key).insert(key, cell.clone());
        cell
    }

    fn judge(&self, target: Target) -> Judge {
        self.calendar.judge(target.state, self.calendar.now())
    }

    fn check_value(
        &mut self,
        target: Target,
        cell: &[u8],
        read: impl FnOnce(&Store, &mut Vec<u8>) -> Result<bool>,
    ) -> Result<()> {
        let mut out = vec![0xAB];
        let found = read(&self.store, &mut out)?;
        assert!(out[0] == 0xAB && (found || out.len() == 1), "reads append");
        let seen = Vec::from_iter(found.then(|| (None, Some(out.split_off(1)))));
        let cells = self.contents.0[target.state].cells(target.key);
        let expected = cells.get_key_value(cell).into_iter();
        if let Err(difference) = compare_cells(expected, &seen, self.judge(target), true) {
            panic!("{target}: in a read of {cell:?}, {difference}");
        }
        self.record(target, &seen);
        Ok(())
    }

    fn check_emptiness(&mut self, target: Target) -> Result<()> {
        let empty = self.store.is_empty(target.row)?;
        let cells = self.contents.0[target.state].cells(target.key);
        let presence = self.judge(target).any(cells.values());
        assert!(presence.allows(!empty), "{target} is empty: {empty}");
        Ok(())
    }

    /// Scans some batches, or the whole row.
    fn check_scan(&mut self, target: Target, start: Option<Vec<u8>>, rng: &mut Rng) -> Result<()> {
        let is_list = STATES[target.state].shape == Shape::List;
        let parts = match is_list {
            true => Parts::Values,
            false => pick(rng, &[Parts::Both, Parts::Both, Parts::Keys, Parts::Values]),
        };
        let limit = ScanLimit {
            cells: pick(rng, &[1, 5, 128, usize::MAX]),
            bytes: pick(rng, &[1, 600, 1 << 16, usize::MAX]),
        };
        let wanted = pick(rng, &[1, 12, 12, usize::MAX]);
        let (has_keys, has_values) = (parts != Parts::Values, parts != Parts::Keys);
        let (mut seen, mut more) = (Vec::<Seen>::new(), true);
        let mut after = start.clone();
        while more && seen.len() < wanted {
            let mut out = Vec::new();
            let batch = self.store.scan(target.row, after.as_deref(), limit, parts, &mut out)?;
            assert!(batch.cells <= limit.cells && (batch.cells > 0 || !batch.more));
            let (mut rest, before) = (&out[..], seen.len());
            if batch.more && !has_keys {
                let length = u32::from_le_bytes(*rest.last_chunk().unwrap()) as usize;
                let end = rest.split_off(rest.len() - 4 - length..).unwrap();
                after = Some(end[..length].to_vec());
            }
            while !rest.is_empty() {
                let key = has_keys.then(|| take_field(&mut rest));
                after = key.clone().or(after);
                seen.push((key, has_values.then(|| take_field(&mut rest))));
            }
            let count = seen.len() - before;
            assert!(count == batch.cells || is_list && count > batch.cells, "a scan miscounts");
            more = batch.more;
        }
        let keys: Vec<_> = seen.iter().filter_map(|cell| cell.0.clone()).collect();
        assert!(keys.is_sorted_by(|a, b| a < b), "{target}: {keys:?}");
        let from = start.as_deref().map_or(Bound::Unbounded, Bound::Excluded);
        let cells = self.contents.0[target.state].cells(target.key);
        let expected = cells.range::<[u8], _>((from, Bound::Unbounded));
        if let Err(difference) = compare_cells(expected, &seen, self.judge(target), !more) {
            panic!("{target}: in a scan after {start:?}, {difference}");
        }
        self.record(target, &seen[..seen.len().min(wanted)]);
        Ok(())
    }

    fn record(&mut self, target: Target, seen: &[Seen]) {
        if STATES[target.state].ageing != Ageing::Ttl {
            seen.hash(&mut self.digest);
        }
    }
}

impl std::fmt::Display for Target<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:?} {:?}", STATES[self.state].name, self.key)
    }
}
