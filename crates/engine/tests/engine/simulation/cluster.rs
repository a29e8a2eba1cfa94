//! One job on one slot, and the choice of what happens to it next.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use thalweg_engine::{Budget, KeyGroups, Result, Store, Workers};

use super::checkpoints::{Notification, Pending};
use super::coordinator::{Coordinator, Kind};
use super::faults::{FAULTS, Fault};
use super::tally::{Event, Tally};
use crate::fakes::disk::{Call, MemoryDisk};
use crate::fakes::interlude;
use crate::fakes::remote::{Connection, ObjectStore};
use crate::model::calendar::Calendar;
use crate::model::reading::Reading;
use crate::model::settings;
use crate::model::task::Task;
use crate::model::workload::{Workload, pick};
use crate::rig::find_counter;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Operate,
    OpenView,
    ReadView,
    Tick,
    Work(Job),
    Trigger,
    Advance,
    Abort,
    Notify,
    Fault,
    Crash,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    Flush,
    Compaction,
    Transfer,
}

impl Job {
    pub fn run(self, store: &Store) -> Result<bool> {
        match self {
            Self::Flush => store.step_flush(),
            Self::Compaction => store.step_compaction(),
            Self::Transfer => store.step_transfer(),
        }
    }
}

pub const JOBS: [Job; 3] = [Job::Flush, Job::Compaction, Job::Transfer];

/// Each step, with the weights from which a seed picks one.
const STEPS: [(Step, &[usize]); 13] = [
    (Step::Operate, &[600]),
    (Step::OpenView, &[1, 5]),
    (Step::ReadView, &[1, 20]),
    (Step::Tick, &[0, 5, 30]),
    (Step::Work(Job::Flush), &[2, 40]),
    (Step::Work(Job::Compaction), &[3, 30, 60]),
    (Step::Work(Job::Transfer), &[0, 5, 50]),
    (Step::Trigger, &[3, 10, 30]),
    (Step::Advance, &[100, 200]),
    (Step::Abort, &[0, 2, 6]),
    (Step::Notify, &[5, 50]),
    (Step::Fault, &[0, 2, 6]),
    (Step::Crash, &[1, 3]),
];

/// What stays the same through one seed.
pub struct Habits {
    pub concurrent_checkpoints: usize,
    pub incremental: bool,
    pub local_recovery: bool,
    pub forbids_reuse: bool,
    pub lost_notifications_percent: u8,
    pub faults: Vec<Fault>,
    races: bool,
    steps: Vec<Step>,
}

pub struct Subtask {
    pub task: Task,
    pub remote: Arc<Connection>,
}

pub struct Cluster {
    pub rng: Rng,
    pub habits: Habits,
    pub workload: Workload,
    pub calendar: Arc<Calendar>,
    pub tally: Tally,
    pub disk: MemoryDisk,
    pub storage: ObjectStore,
    pub budget: Arc<Budget>,
    pub workers: Arc<Workers>,
    pub coordinator: Coordinator,
    pub last_checkpoint: i64,
    pub pending: Vec<Pending>,
    pub notifications: Vec<Notification>,
    pub readings: Vec<Reading>,
    pub subtasks: Vec<Subtask>,
    /// Every store of this attempt, also those whose restore failed.
    pub opened: Vec<(PathBuf, Arc<Connection>)>,
    pub can_spill: bool,
    /// This attempt has met damage or an outage.
    pub sabotaged: bool,
    /// Copies for local recovery carry damage into later attempts.
    pub disk_was_damaged: bool,
    pub failed: bool,
    /// A transfer is held up further down the stack, so a plan that waited for it would never end.
    pub is_moving_file: bool,
    stepped_by_hand: bool,
}

/// Runs one seed, with the engine's own threads if `threads` is above zero.
pub fn simulate(seed: u64, steps: usize, threads: usize) -> Tally {
    let shared = Rc::new(RefCell::new(Cluster::new(seed, threads)));
    assert!(shared.borrow_mut().start());
    for number in 0..steps {
        let mut cluster = shared.borrow_mut();
        let step = cluster.choose_step();
        cluster.check_breaches();
        trace!("step {number}: {step:?}");
        let races = cluster.habits.races && cluster.rng.u8(..4) == 0 && cluster.is_shallow();
        match step {
            _ if cluster.failed => cluster.restart(),
            Step::Crash => cluster.restart(),
            Step::Fault => cluster.inject_fault(),
            // A flush meets the tasks only when it installs its runs, which is one step anyway.
            Step::Work(Job::Flush) => cluster.act(step),
            Step::Work(job) if races => {
                drop(cluster);
                work_while_overtaken(&shared, job);
            }
            _ if races => cluster.act_while_overtaken(step),
            _ => cluster.act(step),
        }
    }
    let mut cluster = shared.borrow_mut();
    cluster.conclude_seed();
    cluster.tally.clone()
}

/// The tasks and the coordinator go on in the middle of a worker's I/O.
fn work_while_overtaken(shared: &Rc<RefCell<Cluster>>, job: Job) {
    let store = shared.borrow_mut().any_store();
    let inner = shared.clone();
    let mut steps_left = 24;
    shared.borrow_mut().is_moving_file = job == Job::Transfer;
    let overtake = move |_| {
        let mut cluster = inner.borrow_mut();
        while steps_left > 0 && !cluster.failed && cluster.rng.u8(..4) > 0 {
            steps_left -= 1;
            let step = cluster.choose_step();
            if step != Step::Work(job) {
                trace!("  overtaken by {step:?}");
                cluster.tally.note(Event::WorkerOvertaken);
                cluster.act(step);
            }
        }
    };
    let result = interlude::during(overtake, || job.run(&store));
    shared.borrow_mut().is_moving_file = false;
    shared.borrow_mut().survive(result);
}

impl Cluster {
    fn new(seed: u64, threads: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (first, last) = pick(&mut rng, &[(0, 0), (0, 3), (0, 15), (0, 127), (32_700, 32_767)]);
        let mut steps = Vec::new();
        for (step, weights) in STEPS {
            if threads == 0 || !matches!(step, Step::Work(_)) {
                steps.extend(vec![step; pick(&mut rng, weights)]);
            }
        }
        let (disk, storage) = (MemoryDisk::default(), ObjectStore::default());
        storage.state().has_unseen_races = threads > 0;
        disk.state().refuses_links = rng.u8(..4) == 0;
        Self {
            habits: Habits {
                concurrent_checkpoints: rng.usize(1..=4),
                incremental: rng.u8(..8) > 0,
                local_recovery: rng.u8(..3) == 0,
                forbids_reuse: rng.u8(..4) == 0,
                lost_notifications_percent: pick(&mut rng, &[0, 0, 30, 100]),
                faults: FAULTS.into_iter().filter(|_| rng.u8(..3) == 0).collect(),
                races: threads == 0 && rng.bool(),
                steps,
            },
            workload: Workload::new(rng.u64(..), KeyGroups { first, last }),
            calendar: Calendar::new(),
            tally: Tally::new(),
            coordinator: Coordinator::new(storage.clone(), pick(&mut rng, &[1, 1, 3])),
            disk,
            storage,
            budget: settings::budget(&mut rng),
            workers: match threads {
                0 => Workers::manual(),
                _ => Workers::start(threads).unwrap(),
            },
            last_checkpoint: 0,
            pending: Vec::new(),
            notifications: Vec::new(),
            readings: Vec::new(),
            subtasks: Vec::new(),
            opened: Vec::new(),
            can_spill: false,
            sabotaged: false,
            disk_was_damaged: false,
            failed: false,
            is_moving_file: false,
            stepped_by_hand: threads == 0,
            rng,
        }
    }

    pub fn check_breaches(&self) {
        let breaches = &self.storage.state().breaches;
        assert!(breaches.is_empty(), "{breaches:?}");
    }

    /// Whether no write would stall for a compaction, which a race on one thread cannot give it.
    fn is_shallow(&self) -> bool {
        let mut stores = self.subtasks.iter().map(|subtask| &subtask.task.store);
        stores.all(|store| find_counter(store.counters(), "run_depth") < 64)
    }

    fn choose_step(&mut self) -> Step {
        pick(&mut self.rng, &self.habits.steps)
    }

    fn any_store(&mut self) -> Arc<Store> {
        let subtask = self.rng.choice(&self.subtasks).unwrap();
        subtask.task.store.clone()
    }

    fn act(&mut self, step: Step) {
        let result = match step {
            Step::Operate => {
                let operation = self.workload.operation();
                trace!("{:?} {} {:?}", operation.action, operation.state, operation.row);
                owner(&mut self.subtasks, operation.row.0).apply(&operation, &mut self.workload)
            }
            Step::OpenView if self.readings.len() < 3 => {
                let (state, row) = (self.workload.state(), self.workload.row());
                let reading = owner(&mut self.subtasks, row.0).view(state, &row, &mut self.rng);
                reading.map(|reading| self.readings.push(reading))
            }
            Step::OpenView | Step::ReadView => self.read_view(),
            Step::Work(job) => job.run(&self.any_store()).map(drop),
            _ => return self.coordinate(step),
        };
        self.survive(result);
    }

    fn coordinate(&mut self, step: Step) {
        match step {
            Step::Tick => self.calendar.advance(pick(&mut self.rng, &[1, 50, 300, 4_000])),
            Step::Trigger => self.trigger_checkpoint(),
            Step::Advance => {
                let steps = pick(&mut self.rng, &[1, 4, 30, 1_000]);
                self.advance_checkpoint(steps);
            }
            Step::Abort => self.abort_checkpoint(),
            Step::Notify => self.deliver_notification(),
            _ => {}
        }
    }

    /// The workers go on in the middle of a task's or a checkpoint's I/O.
    fn act_while_overtaken(&mut self, step: Step) {
        let stores = self.subtasks.iter().map(|subtask| subtask.task.store.clone());
        let stores: Vec<_> = stores.collect();
        let results = Rc::new(RefCell::new(Vec::new()));
        let (mut rng, inner) = (self.rng.fork(), results.clone());
        let overtake = move |call| {
            let (job, store) = (pick(&mut rng, &JOBS), rng.choice(&stores).unwrap());
            // A task writes files only in a flush of its own, and a plan may be moving a file itself.
            let would_wait = call != Call::Read || (job, step) == (Job::Transfer, Step::Advance);
            if !would_wait && inner.borrow().len() < 12 {
                trace!("  overtaken by {job:?}");
                inner.borrow_mut().push(job.run(store));
            }
        };
        interlude::during(overtake, || self.act(step));
        for result in results.take() {
            let worked = self.survive(result) == Some(true);
            self.tally.add(Event::TaskOvertaken, worked.into());
        }
    }

    fn read_view(&mut self) -> Result<()> {
        if let Some(place) = self.rng.choice(0..self.readings.len()) {
            let mut reading = self.readings.swap_remove(place);
            match reading.advance(&mut self.rng, &self.calendar)? {
                true => self.tally.note(Event::ViewRead),
                false => self.readings.push(reading),
            }
        }
        Ok(())
    }

    /// With the faults over, the job must be right, come to rest, checkpoint, and leave nothing.
    fn conclude_seed(&mut self) {
        if self.failed || self.has_excuse() {
            self.stop();
            assert!(self.start());
        }
        self.heal();
        self.readings.clear();
        self.drop_checkpoints();
        for subtask in &mut self.subtasks {
            subtask.task.audit(&mut self.rng).unwrap();
            let store = &subtask.task.store;
            let mut rounds = (0..10_000).map(|_| JOBS.map(|job| job.run(store).unwrap()));
            let rests = !self.stepped_by_hand || rounds.any(|worked| worked == [false; 3]);
            assert!(rests, "background work never ends");
        }
        self.start_checkpoint(Kind::Full);
        while !self.pending.is_empty() {
            self.advance_checkpoint(1_000);
        }
        assert_eq!(self.coordinator.latest().unwrap().id, self.last_checkpoint);
        self.stop();
        self.coordinator.delete_everything();
        assert_eq!(self.storage.state().objects(), [], "remote files left");
        self.disk.state().remove_tree(Path::new("/recovery"));
        assert_eq!(self.disk.state().live_files(), 0, "local files left open");
    }
}

fn owner(subtasks: &mut [Subtask], key_group: u16) -> &mut Task {
    let mut tasks = subtasks.iter_mut().map(|subtask| &mut subtask.task);
    tasks.find(|task| task.key_groups.contains(key_group)).unwrap()
}
