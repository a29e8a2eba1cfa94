//! A slot for tests that script one situation: fake storage, a manual clock, and no threads.

use std::cell::Cell;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use thalweg_engine::{
    Budget, Clock, Environment, FileId, KeyGroups, ManualClock, Options, RestorePart, Result,
    Shape, Sharing, Snapshot, Source, StateOptions, Store, Upload, Workers,
};

use crate::fakes::disk::MemoryDisk;
use crate::fakes::remote::{Connection, ObjectId, ObjectStore};
use crate::numbered::State;

pub const ALL: KeyGroups = KeyGroups { first: 0, last: 127 };
pub const LOW: KeyGroups = KeyGroups { first: 0, last: 63 };
pub const HIGH: KeyGroups = KeyGroups { first: 64, last: 127 };
pub const MIB: usize = 1 << 20;

pub struct Rig {
    pub budget: Arc<Budget>,
    pub workers: Arc<Workers>,
    pub disk: MemoryDisk,
    pub storage: ObjectStore,
    pub clock: Arc<ManualClock>,
    pub options: Options,
    opened: Cell<u64>,
}

impl Rig {
    pub fn new(budget_bytes: usize) -> Self {
        Self {
            budget: Budget::new(budget_bytes),
            workers: Workers::manual(),
            disk: MemoryDisk::default(),
            storage: ObjectStore::default(),
            clock: Arc::new(ManualClock::new(1_000_000)),
            options: Options::default(),
            opened: Cell::new(0),
        }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.options.set(name, value).unwrap();
        self
    }

    pub fn now(&self) -> i64 {
        self.clock.now_millis()
    }

    pub fn wait(&self, millis: i64) {
        self.clock.set(self.now() + millis);
    }

    pub fn memory_used(&self) -> usize {
        self.budget.usage().iter().map(|used| used.1 as usize).sum()
    }

    pub fn open(&self) -> Opened {
        self.open_range(ALL)
    }

    pub fn open_range(&self, key_groups: KeyGroups) -> Opened {
        self.open_with_clock(key_groups, self.clock.clone())
    }

    pub fn open_with_clock(&self, key_groups: KeyGroups, clock: Arc<dyn Clock>) -> Opened {
        let number = self.opened.replace(self.opened.get() + 1);
        let folder = PathBuf::from(format!("/local/{number}"));
        let remote = self.storage.connect(true);
        let environment = Environment {
            budget: self.budget.clone(),
            workers: self.workers.clone(),
            disk: Arc::new(self.disk.clone()),
            remote: remote.clone(),
            clock,
            folder: folder.clone(),
            label: format!("store {number}"),
            seed: Some(number),
        };
        let store = Store::open(environment, self.options.clone(), key_groups).unwrap();
        Opened {
            store: Arc::new(store),
            storage: self.storage.clone(),
            disk: self.disk.clone(),
            clock: self.clock.clone(),
            remote,
            folder,
            key_groups,
        }
    }

    pub fn restore(&self, key_groups: KeyGroups, sources: &[&Saved]) -> Opened {
        self.try_restore(key_groups, sources, false).unwrap()
    }

    pub fn try_restore(
        &self,
        key_groups: KeyGroups,
        sources: &[&Saved],
        lazy: bool,
    ) -> Result<Opened> {
        let opened = self.open_range(key_groups);
        let parts = sources.iter().map(|saved| saved.part(&opened.remote));
        opened.restore(parts.collect(), lazy)?;
        Ok(opened)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let breaches = &self.storage.state().breaches;
        assert!(breaches.is_empty() || std::thread::panicking(), "{breaches:?}");
    }
}

/// A checkpoint in the rig's storage.
#[derive(Clone)]
pub struct Saved {
    pub manifest: Vec<u8>,
    pub key_groups: KeyGroups,
    pub files: Vec<(FileId, ObjectId)>,
    pub uploads: Vec<ObjectId>,
    pub bytes: u64,
    pub uploaded_bytes: u64,
}

impl Saved {
    pub fn part(&self, remote: &Connection) -> RestorePart {
        let source = |object| Source::Remote { copy: remote.lend(object), reusable: true };
        RestorePart {
            manifest: self.manifest.clone(),
            key_groups: self.key_groups,
            files: self.files.iter().map(|file| (file.0, source(file.1))).collect(),
        }
    }

    /// Deletes the files that `successor` does not list, as subsumption does.
    pub fn subsume(&self, successor: &Self, storage: &ObjectStore) {
        for (_, object) in &self.files {
            if successor.files.iter().all(|kept| kept.1 != *object) {
                storage.state().delete(*object);
            }
        }
    }
}

pub struct Opened {
    pub store: Arc<Store>,
    pub remote: Arc<Connection>,
    pub folder: PathBuf,
    key_groups: KeyGroups,
    storage: ObjectStore,
    disk: MemoryDisk,
    clock: Arc<ManualClock>,
}

impl Deref for Opened {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Opened {
    pub fn declare(&self, name: &str, shape: Shape) -> State<'_> {
        self.declare_with(name, shape, StateOptions::default())
    }

    pub fn declare_with(&self, name: &str, shape: Shape, options: StateOptions) -> State<'_> {
        let id = self.state(name, shape).unwrap();
        self.configure(id, options).unwrap();
        State { store: self, id }
    }

    pub fn counter(&self, name: &str) -> u64 {
        find_counter(self.counters(), name)
    }

    /// How much `name` rises during `work`.
    pub fn cost(&self, name: &str, work: impl FnOnce()) -> u64 {
        let before = self.counter(name);
        work();
        self.counter(name) - before
    }

    pub fn local_files(&self) -> Vec<PathBuf> {
        self.disk.state().files_under(Path::new(&self.folder))
    }

    pub fn flush(&self) {
        self.snapshot(-1, Sharing::None).unwrap().view().unwrap();
    }

    /// Does all the background work that is due.
    pub fn settle(&self) {
        let step = || Ok(self.step_flush()? | self.step_compaction()? | self.step_transfer()?);
        let mut steps = (0..100_000).map(|_| step());
        let rests = steps.any(|worked: Result<bool>| !worked.unwrap());
        assert!(rests, "background work never ends");
    }

    /// Lets time pass with no input, a second at a time.
    pub fn pass(&self, millis: i64) {
        for _ in 0..millis / 1_000 {
            self.clock.set(self.clock.now_millis() + 1_000);
            self.settle();
        }
    }

    /// Leaves the store idle for as long as it may take to shed dead weight.
    pub fn rest(&self) {
        self.pass(30_000);
    }

    /// An incremental checkpoint that completes, and is confirmed.
    pub fn checkpoint(&self, id: i64) -> Saved {
        let saved = self.save(id, Sharing::Incremental).unwrap();
        self.confirm(id);
        saved
    }

    pub fn save(&self, id: i64, sharing: Sharing) -> Result<Saved> {
        self.upload(&self.snapshot(id, sharing)?, !matches!(sharing, Sharing::None))
    }

    pub fn upload(&self, snapshot: &Snapshot, shared: bool) -> Result<Saved> {
        let plan = snapshot.plan()?;
        let mut saved = Saved {
            manifest: plan.manifest,
            key_groups: self.key_groups,
            files: Vec::new(),
            uploads: Vec::new(),
            bytes: plan.files.iter().map(|file| file.bytes).sum(),
            uploaded_bytes: 0,
        };
        for file in plan.files {
            if let Some(copy) = file.reuse {
                saved.files.push((file.id, self.remote.object(copy).unwrap()));
                continue;
            }
            let bytes = drain(snapshot.upload(file.id)?)?;
            let object = self.storage.state().put(bytes);
            if shared {
                snapshot.uploaded(file.id, self.remote.lend(object));
            }
            saved.files.push((file.id, object));
            saved.uploads.push(object);
            saved.uploaded_bytes += file.bytes;
        }
        snapshot.finish()?;
        Ok(saved)
    }
}

pub fn drain(mut upload: Upload) -> Result<Vec<u8>> {
    let (mut bytes, mut buffer) = (Vec::new(), vec![0; 16 << 10]);
    loop {
        match upload.read(&mut buffer)? {
            0 => return Ok(bytes),
            length => bytes.extend_from_slice(&buffer[..length]),
        }
    }
}

pub fn find_counter(counters: Vec<(&str, u64)>, name: &str) -> u64 {
    let found = counters.into_iter().find(|counter| counter.0 == name);
    found.unwrap_or_else(|| panic!("no counter is called {name}")).1
}
