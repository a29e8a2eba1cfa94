//! The store: the states of one operator instance, over memory and runs.
//!
//! One lock guards a store, and nobody waits or does I/O under it. Any thread may read or write:
//! PyFlink changes states on one thread and timers on another. The budget may freeze or shrink an
//! idle store.

mod absences;
mod admission;
mod background;
mod compact;
mod core;
mod figures;
mod freeze;
mod read;
mod residency;
mod restore;
mod room;
mod snapshot;
mod timers;
mod view;
mod write;

use self::core::{Core, State};
use crate::budget::Tenant;
use crate::files::{Disk, Files, Folder, Remote};
use crate::workers::Job;
use crate::{
    Budget, Clock, Error, KeyGroups, Options, Result, Shape, StateId, StateOptions, Workers,
};
pub use snapshot::Snapshot;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

/// All that a store takes from outside.
#[derive(Clone)]
pub struct Environment {
    /// The memory of the slot.
    pub budget: Arc<Budget>,
    /// The background threads.
    pub workers: Arc<Workers>,
    /// The local disk.
    pub disk: Arc<dyn Disk>,
    /// Remote storage.
    pub remote: Arc<dyn Remote>,
    /// The time.
    pub clock: Arc<dyn Clock>,
    /// A folder for this store alone. It creates it, and removes it after its last file.
    pub folder: PathBuf,
    /// Names the store in log lines.
    pub label: String,
    /// Makes a run repeatable. Stores that exchange snapshots need different seeds.
    pub seed: Option<u64>,
}

/// The keyed state of one operator instance. Dropping it ends its background work and frees it.
pub struct Store {
    core: Arc<Core>,
    /// Held here and not by the core, so that no worker ever has to join itself.
    _workers: Arc<Workers>,
}

impl Store {
    /// Opens an empty store for `key_groups`.
    pub fn open(environment: Environment, options: Options, key_groups: KeyGroups) -> Result<Self> {
        let Environment { budget, workers, disk, remote, clock, folder, label, seed } = environment;
        if key_groups.first > key_groups.last || key_groups.last == u16::MAX {
            return Err(Error::Invalid(format!("{key_groups:?} is not a range of key groups")));
        }
        let files = Files::new(Some(Folder::create(disk, folder)?), remote, budget, &options, seed);
        let core = Arc::new_cyclic(|core: &Weak<Core>| {
            let ticket = workers.enrol(core.clone() as Weak<dyn Job>);
            Core::new(files, clock, ticket, options, key_groups, label, seed.unwrap_or(0))
        });
        core.budget().admit(Arc::downgrade(&core) as Weak<dyn Tenant>);
        Ok(Self { core, _workers: workers })
    }

    /// Ends every wait and all later calls with [`Error::Cancelled`]. It takes no lock.
    pub fn cancel(&self) {
        self.core.files.status.halt(Error::Cancelled);
    }

    /// Finds the state called `name`, also a restored one, or creates it.
    pub fn state(&self, name: &str, shape: Shape) -> Result<StateId> {
        let mut inner = self.core.lock()?;
        if let Some(id) = inner.states.iter().position(|state| &*state.name == name) {
            let id = StateId(id as u16);
            return inner.states[usize::from(id.0)].require(&[shape]).map(|()| id);
        }
        let id = u16::try_from(inner.states.len()).ok().filter(|id| *id < u16::MAX).ok_or_else(
            || {
                Error::Limit(format!(
                    "state {name:?} is refused: an operator has at most {} states",
                    u16::MAX
                ))
            },
        )?;
        let state = State::new(&self.core, &inner.table, name.into(), shape, Arc::default());
        inner.states.push(state);
        Ok(StateId(id))
    }

    /// Sets a state's options. Its values must already be in the form that they describe.
    pub fn configure(&self, state: StateId, options: StateOptions) -> Result<()> {
        let mut inner = self.core.lock()?;
        let epoch = inner.table.epoch();
        let state = inner.state(state)?;
        (state.options, state.configured_epoch) = (options, epoch);
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.cancel();
        self.core.close();
    }
}
