//! Restores a completed checkpoint through storage that has no faults, and compares it with the model.

use fastrand::Rng;
use thalweg_engine::{Archive, Detail, Result, StateId, View};

use super::coordinator::Handle;
use crate::fakes::remote::ObjectStore;
use crate::model::calendar::Calendar;
use crate::model::catalog::{Ageing, STATES};
use crate::model::reading::{Reading, Subject};
use crate::rig::{MIB, Rig, Saved};

impl Handle {
    pub fn verify(&self, storage: &ObjectStore, calendar: &Calendar, rng: &mut Rng) -> Result<()> {
        let mut rig = Rig::new(64 * MIB);
        rig.clock = calendar.clock.clone();
        let mut files = Vec::new();
        for &(file, object) in &self.files {
            let bytes = storage.state().get(object).cloned();
            let bytes = bytes.unwrap_or_else(|| panic!("{file} is deleted {object:?}"));
            files.push((file, rig.storage.state().put(bytes)));
        }
        let is_archived = rng.u8(..4) == 0;
        let mut compare = |view: &View, state: usize, id: StateId| {
            let (key_groups, expected) = (self.key_groups, self.contents.0[state].clone());
            let subject = Subject { state, id, key_groups, expected, since: calendar.now() };
            Reading::new(view, subject, Detail::Cells).finish(rng, calendar)
        };

        if is_archived {
            let remote = rig.storage.connect(false);
            let copies = files.iter().map(|file| (file.0, remote.lend(file.1))).collect();
            let archive = Archive::open(&self.manifest, copies, remote)?;
            for summary in archive.states() {
                let state = STATES.iter().position(|state| state.name == summary.name).unwrap();
                // An archive has no clock, so it also shows what has outlived its lifetime.
                if STATES[state].ageing != Ageing::Lifetime {
                    compare(&archive.view(), state, summary.id)?;
                }
            }
        }

        let (manifest, key_groups) = (self.manifest.clone(), self.key_groups);
        let saved =
            Saved { manifest, key_groups, files, uploads: Vec::new(), bytes: 0, uploaded_bytes: 0 };
        let store = rig.try_restore(key_groups, &[&saved], true)?;
        STATES.iter().enumerate().try_for_each(|(state, declared)| {
            let id = store.state(declared.name, declared.shape)?;
            compare(&store.view(id)?, state, id)
        })
    }
}
