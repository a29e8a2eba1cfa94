//! Stable views of a live store. Unflushed changes become small runs in memory, so that a view needs
//! no flush unless there are many.

use super::Store;
use super::core::Core;
use super::freeze::fired_before;
use crate::files::Tier;
use crate::flush::Changes;
use crate::row::{Moment, RowKey};
use crate::run::{Layout, Output};
use crate::timer::TimerBatch;
use crate::version::{Slice, Version, View};
use crate::{Result, Row, Shape, StateId};
use std::sync::Arc;

/// A view copies changes of up to one part in this many of the budget.
const BUDGET_PARTS: usize = 16;

/// Copies of the records and timers that changed in one epoch.
type Epoch = (Vec<u8>, Vec<(u16, TimerBatch)>);

impl Store {
    /// One state as it is now.
    pub fn view(&self, state: StateId) -> Result<View> {
        self.core.view(state, None)
    }

    /// One row as it is now.
    pub fn view_row(&self, row: Row) -> Result<View> {
        drop(self.core.lock_for(row, &[Shape::Value, Shape::Map, Shape::List])?);
        self.core.view(row.state, Some(row.into()))
    }
}

impl Core {
    pub fn view_of(&self, version: Arc<Version>, now: Moment) -> View {
        View { version, budget: self.budget().clone(), now, row: None }
    }

    fn view(&self, id: StateId, row: Option<RowKey>) -> Result<View> {
        let (index, now, room) =
            (usize::from(id.0), self.lifetimes.moment(), self.budget().limit() / BUDGET_PARTS);
        let mut inner = self.lock()?;
        let state = inner.state(id)?;
        let changed = state
            .timers
            .as_ref()
            .map(|queue| (queue.changed_bytes() <= room).then(|| queue.copy_changes()));
        let epochs: Option<Vec<Epoch>> = match changed {
            Some(changed) => changed.map(|changed| {
                let own = |timers: &[(u16, TimerBatch)]| {
                    timers.iter().filter(|it| it.0 == id.0).cloned().collect()
                };
                let frozen = inner.frozen.iter().map(|frozen| own(&frozen.timers));
                frozen.chain([vec![(id.0, changed)]]).map(|timers| (Vec::new(), timers)).collect()
            }),
            None => {
                let is_shown = |held: RowKey| {
                    held.state == id.0
                        && row.is_none_or(|row| (row.place, row.key) == (held.place, held.key))
                };
                let copies = inner.table.copy_unflushed(room, is_shown);
                copies
                    .map(|copies| copies.into_iter().map(|records| (records, Vec::new())).collect())
            }
        };

        let mut version = if epochs.is_some() {
            let version = inner.version(self.key_groups);
            drop(inner);
            version
        } else {
            let flushed = self.freeze(&mut inner);
            drop(inner);
            Version::clone(&*self.await_flush(&flushed, || Ok(()))?)
        };
        version.states.truncate(index + 1);
        version.states[..index].iter_mut().for_each(|other| other.runs = Arc::default());
        let state = &mut version.states[index];
        let layouts = vec![
            Layout { shape: state.shape, compress: false, separate_from_bytes: None };
            index + 1
        ];
        for (records, timers) in epochs.unwrap_or_default() {
            let output = Output::new(&self.files, Tier::Memory, self.options.geometry, 0);
            let run = Changes::collect(vec![&records], &timers, index + 1)
                .write(self.key_groups, output, &layouts)?
                .0
                .pop()
                .flatten();
            state.runs = state.runs.with(
                fired_before(&timers, index),
                run.map(|run| Slice::new(run, self.key_groups)),
            );
        }
        Ok(View {
            row: row.map(|row| (row.place, row.key.into())),
            ..self.view_of(Arc::new(version), now)
        })
    }
}
