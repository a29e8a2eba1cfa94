//! Ends an attempt, and starts the next from a checkpoint at any parallelism.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use thalweg_engine::{Environment, KeyGroups, Options, RestorePart, Result, Source, Store};

use super::cluster::{Cluster, Subtask};
use super::coordinator::{Checkpoint, Handle};
use super::tally::Event;
use crate::fakes::remote::Connection;
use crate::model::contents::Contents;
use crate::model::settings;
use crate::model::task::Task;

impl Cluster {
    pub fn restart(&mut self) {
        let cause = [Event::Crash, Event::TaskFailed][usize::from(self.failed)];
        self.tally.note(cause);
        self.stop();
        if self.rng.u8(..3) == 0 {
            self.start_another_job();
        }
        if self.rng.u8(..3) == 0 {
            self.inject_fault();
        }
        while !self.start() {
            self.tally.note(Event::RestoreFailed);
            self.stop();
        }
    }

    /// Stops all tasks, and checks that they leave nothing behind.
    pub fn stop(&mut self) {
        trace!("stop");
        if self.rng.bool() {
            self.drop_checkpoints();
        }
        for subtask in std::mem::take(&mut self.subtasks) {
            self.tally.add_counters(subtask.task.store.counters());
            drop(subtask.task);
            subtask.remote.abandon();
        }
        self.drop_checkpoints();
        // A view that outlives its store may fail, but must not lie.
        for mut reading in std::mem::take(&mut self.readings) {
            let _ = reading.advance(&mut self.rng, &self.calendar);
            self.tally.note(Event::ViewOutlivedStore);
        }
        self.check_breaches();
        for (folder, remote) in self.opened.drain(..) {
            let disk = self.disk.state();
            assert_eq!(disk.swept_files, 0, "files left");
            assert!(!disk.has_folder(&folder), "{folder:?} is left");
            assert_eq!(remote.unreleased_tokens(), 0, "tokens left");
        }
        let usage = self.budget.usage();
        assert!(
            usage.iter().all(|used| used.1 == 0 || used.0 == "spare"),
            "memory left: {usage:?}"
        );
        self.calendar.suspend();
        self.heal();
        self.failed = false;
    }

    fn start_another_job(&mut self) {
        let coordinator = &mut self.coordinator;
        let sources = coordinator.retained.iter().chain(&coordinator.savepoint);
        let Some(source) = self.rng.choice(Vec::from_iter(sources.cloned())) else {
            return;
        };
        let claim = self.rng.bool();
        trace!("another job, from {}, claiming it: {claim}", source.id);
        let is_savepoint = source.kind.is_savepoint();
        self.tally.add(Event::RestoreFromSavepoint, is_savepoint.into());
        let events = [Event::RestoreUnclaimed, Event::RestoreClaimed];
        self.tally.note(events[usize::from(claim)]);
        coordinator.start_job(source, claim);
        self.disk.state().remove_tree(Path::new("/recovery"));
    }

    /// Returns whether every task came up.
    pub fn start(&mut self) -> bool {
        let source = self.coordinator.latest();
        let all = self.workload.key_groups;
        let width = usize::from(all.last - all.first) + 1;
        let before = source.as_ref().map_or(0, |source| source.handles.len());
        let parallelism = match before {
            1.. if self.rng.bool() => before,
            _ => self.rng.usize(1..=width.min(4)),
        };
        self.tally.add(Event::ScaleOut, (before > 0 && parallelism > before).into());
        self.tally.add(Event::ScaleIn, (parallelism < before).into());

        let options = settings::options(&mut self.rng);
        let state_options = settings::state_options(&mut self.rng);
        let has_folder = self.rng.u8(..5) > 0;
        self.can_spill = options.tiering && has_folder;
        trace!("start {parallelism} tasks, remote folder: {has_folder}, {options:?}");
        for index in 0..parallelism {
            let bound =
                |index: usize| usize::from(all.first) + (index * width).div_ceil(parallelism);
            let key_groups =
                KeyGroups { first: bound(index) as u16, last: (bound(index + 1) - 1) as u16 };
            let launch =
                Launch { options: &options, key_groups, has_folder, source: source.as_deref() };
            let opened = self.open_preferring_local(&launch);
            let Some((store, remote)) = self.survive(opened) else {
                return false;
            };
            let mut contents = Contents::default();
            for handle in launch.handles() {
                contents.adopt(&handle.contents, key_groups);
            }
            let calendar = self.calendar.clone();
            let task = Task::new(Arc::new(store), key_groups, contents, calendar, state_options);
            self.subtasks.push(Subtask { task, remote });
        }
        true
    }

    fn open_preferring_local(&mut self, launch: &Launch) -> Result<(Store, Arc<Connection>)> {
        let is_local = |handle: &Handle| {
            let folder = handle.local_folder.as_ref();
            folder.is_some_and(|folder| self.disk.state().has_folder(folder))
                && handle.key_groups == launch.key_groups
        };
        if launch.handles().any(is_local) {
            match self.open(launch, true) {
                Ok(opened) => {
                    self.tally.note(Event::LocalRestore);
                    return Ok(opened);
                }
                Err(_) if self.disk_was_damaged || self.disk.state().refused_for_space > 0 => {}
                Err(error) => self.excuse(&error),
            }
            self.tally.note(Event::LocalRestoreFellBack);
        }
        self.open(launch, false)
    }

    fn open(&mut self, launch: &Launch, locally: bool) -> Result<(Store, Arc<Connection>)> {
        let remote = self.storage.connect(launch.has_folder);
        let folder = PathBuf::from(format!("/local/{}", self.opened.len()));
        self.opened.push((folder.clone(), remote.clone()));
        let environment = Environment {
            budget: self.budget.clone(),
            workers: self.workers.clone(),
            disk: Arc::new(self.disk.clone()),
            remote: remote.clone(),
            clock: self.calendar.clock.clone(),
            label: folder.display().to_string(),
            folder,
            seed: Some(self.rng.u64(..)),
        };
        let store = Store::open(environment, launch.options.clone(), launch.key_groups)?;
        let Some(source) = launch.source else {
            return Ok((store, remote));
        };
        let only_locally = locally && self.rng.bool();
        let mut parts = Vec::new();
        for handle in launch.handles() {
            let mut files = Vec::new();
            for &(file, object) in &handle.files {
                if let Some(folder) = handle.local_folder.as_ref().filter(|_| locally) {
                    files.push((file, Source::Local(folder.join(file.to_string()))));
                }
                if !only_locally {
                    let (copy, reusable) = (remote.lend(object), source.kind.shares_files());
                    files.push((file, Source::Remote { copy, reusable }));
                }
            }
            parts.push(RestorePart {
                manifest: handle.manifest.clone(),
                key_groups: handle.key_groups,
                files,
            });
        }
        let lazy = self.rng.bool();
        trace!("restore {}, lazy: {lazy}, locally: {locally}", source.id);
        store.restore(parts, lazy)?;
        self.tally.note([Event::EagerRestore, Event::LazyRestore][usize::from(lazy)]);
        Ok((store, remote))
    }
}

struct Launch<'a> {
    options: &'a Options,
    key_groups: KeyGroups,
    has_folder: bool,
    source: Option<&'a Checkpoint>,
}

impl Launch<'_> {
    /// Flink hands a task every handle that overlaps its key groups, whole.
    fn handles(&self) -> impl Iterator<Item = &Handle> {
        let handles = self.source.iter().flat_map(|source| &source.handles);
        handles.filter(|handle| handle.key_groups.intersect(self.key_groups).is_some())
    }
}
