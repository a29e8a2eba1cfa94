//! What the whole process holds, as the kernel counts it. The tests take turns, in a binary of their own.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;
use thalweg_engine::{
    Budget, Environment, KeyGroups, NoRemote, Options, RestorePart, Row, Shape, Sharing, Source,
    Store, SystemClock, SystemDisk, Workers,
};

const MIB: usize = 1 << 20;
const ALL: KeyGroups = KeyGroups { first: 0, last: 127 };
const VALUE_BYTES: [usize; 6] = [16, 40_000, 200, 5_000, 16, 1_000];

static TURN: Mutex<()> = Mutex::new(());

fn status(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

/// Leaves out the pages of the program itself.
fn resident_bytes() -> usize {
    status("RssAnon:") << 10
}

fn open(budget: &Arc<Budget>, workers: &Arc<Workers>, folder: &Path) -> Store {
    let environment = Environment {
        budget: budget.clone(),
        workers: workers.clone(),
        disk: Arc::new(SystemDisk),
        remote: Arc::new(NoRemote),
        clock: Arc::new(SystemClock),
        folder: folder.to_owned(),
        label: "store".into(),
        seed: Some(1),
    };
    Store::open(environment, Options::default(), ALL).unwrap()
}

/// Writes and reads values, maps, lists and timers until the state is ten times the budget.
fn stays_within(budget_bytes: usize, allowance_bytes: usize) {
    let _turn = TURN.lock();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (mut rng, mut noise, mut out) = (Rng::with_seed(1), vec![0; 80_000], Vec::new());
    rng.fill(&mut noise);
    let before = resident_bytes();
    let (budget, workers) = (Budget::new(budget_bytes), Workers::start(2).unwrap());
    let store = open(&budget, &workers, &folder.path().join("store"));
    let shapes = [Shape::Value, Shape::Map, Shape::List, Shape::Timers];
    let [value, map, list, timers] =
        shapes.map(|shape| store.state(&format!("{shape:?}"), shape).unwrap());

    let (mut peak, mut usage_at_peak, mut rows) = (0, Vec::new(), 0_u64);
    for value_bytes in VALUE_BYTES.repeat(2) {
        let bytes_per_row = value_bytes + 16;
        for _ in 0..budget_bytes / bytes_per_row {
            rows += 1;
            let (new, old) = (rows.to_be_bytes(), rng.u64(1..=rows).to_be_bytes());
            let row = |state, key| Row { state, key_group: 0, key };
            let bytes = &noise[rng.usize(..40_000)..][..value_bytes];
            match rows % 8 {
                0 => store.put_cell(row(map, &new[..6]), &new, bytes).unwrap(),
                1 => store.append(row(list, &new[..7]), [bytes]).unwrap(),
                _ => store.put(row(value, &new), bytes).unwrap(),
            }
            if rows % 8 == 2 {
                store.add_timer(row(timers, &old)).unwrap();
                out.clear();
                store.get(row(value, &old), &mut out).unwrap();
            }
            if rows % (MIB / 8 / bytes_per_row) as u64 == 0 && resident_bytes() > peak {
                (peak, usage_at_peak) = (resident_bytes(), budget.usage());
            }
        }
        store.snapshot(rows as i64, Sharing::Incremental).unwrap().plan().unwrap();
    }
    let stored = store.counters().into_iter().find(|counter| counter.0 == "local_bytes");
    let (stored, grown) = (stored.unwrap().1 as usize, peak.saturating_sub(before));
    println!(
        "{stored} bytes stored; grew by {grown} on a budget of {budget_bytes}: {usage_at_peak:?}"
    );
    assert!(stored >= 10 * budget_bytes);
    assert!(grown <= budget_bytes + allowance_bytes);
}

#[test]
fn a_small_budget_holds_while_value_sizes_shift() {
    stays_within(16 * MIB, 16 * MIB / 10 + 16 * MIB);
}

#[test]
#[ignore = "soak"]
fn a_budget_holds_within_a_tenth_while_value_sizes_shift() {
    stays_within(128 * MIB, 128 * MIB / 10);
}

#[test]
fn two_hundred_restarts_leave_no_memory_threads_files_or_folders() {
    let _turn = TURN.lock();
    let root = tempfile::tempdir().unwrap();
    let (folder, kept) = (root.path().join("store"), root.path().join("kept"));
    std::fs::create_dir(&kept).unwrap();
    let restart = |parts: Vec<RestorePart>| {
        let store = open(&Budget::new(2 * MIB), &Workers::start(2).unwrap(), &folder);
        let keeps = parts.is_empty();
        store.restore(parts, false).unwrap();
        let state = store.state("value", Shape::Value).unwrap();
        for key in (0..3_000_u64).map(u64::to_be_bytes) {
            store.put(Row { state, key_group: 0, key: &key }, &[7; 500]).unwrap();
        }
        let snapshot = store.snapshot(1, Sharing::Incremental).unwrap();
        let plan = snapshot.plan().unwrap();
        assert!(!keeps || plan.files.iter().all(|file| snapshot.link(file.id, &kept).unwrap()));
        plan
    };
    let plan = restart(Vec::new());
    let part = || {
        let files =
            plan.files.iter().map(|file| (file.id, Source::Local(kept.join(file.id.to_string()))));
        vec![RestorePart {
            manifest: plan.manifest.clone(),
            key_groups: ALL,
            files: files.collect(),
        }]
    };
    let entries = |folder| std::fs::read_dir(folder).unwrap();
    let engine_threads = || {
        let names =
            entries("/proc/self/task").map(|task| std::fs::read(task.unwrap().path().join("comm")));
        names.flatten().filter(|name| name.starts_with(b"thalweg")).count()
    };
    (0..20).for_each(|_| drop(restart(part())));
    let (memory, files) = (resident_bytes(), entries("/proc/self/fd").count());
    (0..200).for_each(|_| drop(restart(part())));

    assert!(resident_bytes() < memory + 4 * MIB, "{memory} became {}", resident_bytes());
    assert_eq!(entries("/proc/self/fd").count(), files);
    assert!(!folder.exists());
    // A joined thread may stay listed for a moment.
    assert!(engine_threads() < 7);
}
