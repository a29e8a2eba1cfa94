//! Real files, the engine's own threads, and a thread for each task, checkpoint and reader.

use std::path::Path;
use std::sync::Arc;
use std::thread;

use fastrand::Rng;
use thalweg_engine::{
    Budget, Environment, NoRemote, RestorePart, Sharing, Snapshot, Source, Store, SystemDisk,
    Workers,
};

use crate::model::calendar::Calendar;
use crate::model::contents::Contents;
use crate::model::settings;
use crate::model::task::Task;
use crate::model::workload::Workload;
use crate::rig::{ALL, drain};
use crate::seeds::for_each_seed;

const TASKS: u64 = 3;
const ATTEMPTS: usize = 3;
const CHECKPOINTS_PER_ATTEMPT: i64 = 5;
const OPERATIONS_PER_CHECKPOINT: usize = 400;

/// Writes a snapshot into `folder`, by hard links or through uploads.
fn save(snapshot: Snapshot, folder: &Path, links: bool) -> RestorePart {
    std::fs::create_dir(folder).unwrap();
    let plan = snapshot.plan().unwrap();
    let mut files = Vec::new();
    for file in plan.files {
        let path = folder.join(file.id.to_string());
        match links {
            true => assert!(snapshot.link(file.id, folder).unwrap()),
            false => {
                std::fs::write(&path, drain(snapshot.upload(file.id).unwrap()).unwrap()).unwrap()
            }
        }
        files.push((file.id, Source::Local(path)));
    }
    snapshot.finish().unwrap();
    RestorePart { manifest: plan.manifest, key_groups: ALL, files }
}

fn run_task(seed: u64, budget: &Arc<Budget>, workers: &Arc<Workers>) {
    let root = tempfile::tempdir().unwrap();
    let (mut rng, mut workload) = (Rng::with_seed(seed), Workload::new(seed, ALL));
    let calendar = Calendar::new();
    let (mut parts, mut contents) = (Vec::new(), Contents::default());
    for attempt in 0..ATTEMPTS {
        let folder = root.path().join(format!("store {attempt}"));
        let environment = Environment {
            budget: budget.clone(),
            workers: workers.clone(),
            disk: Arc::new(SystemDisk),
            remote: Arc::new(NoRemote),
            clock: calendar.clock.clone(),
            folder: folder.clone(),
            label: format!("task {seed}"),
            seed: None,
        };
        let store = Store::open(environment, settings::options(&mut rng), ALL).unwrap();
        store.restore(std::mem::take(&mut parts), rng.bool()).unwrap();
        let options = settings::state_options(&mut rng);
        let mut task = Task::new(Arc::new(store), ALL, contents, calendar.clone(), options);
        task.audit(&mut rng).unwrap();
        let (part, saved_contents) = thread::scope(|scope| {
            let mut checkpoints = Vec::new();
            for id in 0..CHECKPOINTS_PER_ATTEMPT {
                let snapshot = task.store.snapshot(id, Sharing::Full).unwrap();
                let (target, links) = (root.path().join(format!("{attempt}-{id}")), rng.bool());
                let saving = scope.spawn(move || save(snapshot, &target, links));
                checkpoints.push((saving, task.contents.clone()));

                let reading = task.view(workload.state(), &workload.row(), &mut rng).unwrap();
                let (mut reader_rng, calendar) = (rng.fork(), &calendar);
                scope.spawn(move || reading.finish(&mut reader_rng, calendar).unwrap());

                for _ in 0..OPERATIONS_PER_CHECKPOINT {
                    calendar.advance(rng.i64(0..5));
                    task.apply(&workload.operation(), &mut workload).unwrap();
                }
            }
            let (saving, contents) = checkpoints.swap_remove(rng.usize(2..checkpoints.len()));
            (saving.join().unwrap(), contents)
        });
        task.audit(&mut rng).unwrap();
        drop(task);
        assert!(!folder.exists());
        (parts, contents) = (vec![part], saved_contents);
    }
}

#[test]
fn tasks_on_real_threads_and_files_agree_with_the_model() {
    let workers = Workers::start(2).unwrap();
    for_each_seed(12, |seed| {
        let budget = settings::budget(&mut Rng::with_seed(seed));
        thread::scope(|scope| {
            for task in 0..TASKS {
                let (budget, workers) = (&budget, &workers);
                scope.spawn(move || run_task(seed * TASKS + task, budget, workers));
            }
        });
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_link_between_file_systems_is_a_copy() {
    use thalweg_engine::Disk;
    let near = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let far = tempfile::tempdir_in("/dev/shm").unwrap();
    let (from, to) = (near.path().join("file"), far.path().join("file"));
    SystemDisk.create(&from).unwrap().append(b"state").unwrap();
    SystemDisk.link(&from, &to).unwrap();
    SystemDisk.remove(&from).unwrap();
    assert_eq!(std::fs::read(to).unwrap(), b"state");
}
