//! State beyond the local disk, and never on a file that someone else may delete.

use thalweg_engine::{Error, Shape, Sharing};

use crate::numbered::{count, noise};
use crate::rig::{ALL, MIB, Opened, Rig, Saved};

const ROWS: u64 = 40_000;

fn load(store: &Opened, rows: std::ops::Range<u64>) {
    for start in rows.step_by(2_000) {
        store.declare("v", Shape::Value).fill(start..start + 2_000, 100);
        store.flush();
        store.settle();
    }
}

fn verify(store: &Opened) {
    store.declare("v", Shape::Value).assert_filled(0..ROWS, 100);
}

fn source(rig: &Rig) -> Saved {
    let store = rig.open();
    load(&store, 0..ROWS);
    store.checkpoint(1)
}

#[test]
fn with_a_reserve_larger_than_the_disk_all_state_is_remote() {
    let rig = Rig::new(2 * MIB).with("reserve_bytes", &u64::MAX.to_string());
    let store = rig.open();
    load(&store, 0..ROWS);
    verify(&store);
    assert_eq!((store.counter("local_bytes"), rig.disk.state().bytes_written), (0, 0));

    let savepoint = store.save(1, Sharing::None).unwrap();
    drop(store);
    assert_eq!(rig.storage.state().objects(), savepoint.uploads);
    verify(&rig.restore(ALL, &[&savepoint]));
    assert_eq!(rig.disk.state().bytes_written, 0);
}

#[test]
fn stores_of_one_budget_share_the_local_quota() {
    let rig = Rig::new(2 * MIB).with("local_quota_bytes", &MIB.to_string());
    let stores = [rig.open(), rig.open()];
    for start in (0..ROWS).step_by(2_000) {
        stores.iter().for_each(|store| load(store, start..start + 2_000));
        assert!(rig.disk.state().used_bytes <= MIB as u64);
    }
    stores.iter().for_each(verify);
}

#[test]
fn a_disk_that_fills_midway_spills_and_hot_files_come_back_when_there_is_room() {
    let rig = Rig::new(2 * MIB).with("reserve_bytes", "100000");
    let store = rig.open();
    load(&store, 0..ROWS / 2);
    rig.disk.state().capacity_bytes = Some(0);
    load(&store, ROWS / 2..ROWS);
    verify(&store);
    assert!(store.counter("remote_bytes") > ROWS * 100);

    rig.disk.state().capacity_bytes = None;
    verify(&store);
    store.rest();
    assert_eq!(store.counter("remote_bytes"), 0);
    assert_eq!(store.cost("remote_reads", || verify(&store)), 0);
}

#[test]
fn a_disk_that_fills_in_the_middle_of_a_file_loses_nothing() {
    let rig = Rig::new(2 * MIB).with("reserve_bytes", "0");
    let store = rig.open();
    let disk = rig.disk.clone();
    let neighbour = move |_| {
        let mut disk = disk.state();
        if disk.used_bytes > 300_000 && disk.capacity_bytes.is_none() {
            disk.capacity_bytes = Some(disk.used_bytes + 10);
        }
    };
    crate::fakes::interlude::during(neighbour, || load(&store, 0..ROWS));
    assert!(rig.disk.state().refused_for_space > 0);
    verify(&store);
}

#[test]
fn without_tiering_a_full_disk_is_a_clear_failure_and_the_last_checkpoint_restores() {
    let rig = Rig::new(2 * MIB).with("tiering", "false");
    let store = rig.open();
    load(&store, 0..ROWS);
    let saved = store.checkpoint(1);
    rig.disk.state().capacity_bytes = Some(0);

    let state = store.declare("v", Shape::Value);
    let mut writes = (0..ROWS).map(|row| state.at(row, |store, row| store.put(row, &noise(0, 99))));
    let failure = writes.find_map(Result::err).unwrap();
    assert!(failure.to_string().contains(store.folder.to_str().unwrap()), "{failure}");
    let is_full = |cause: &std::io::Error| cause.kind() == std::io::ErrorKind::StorageFull;
    assert!(matches!(&failure, Error::Io { cause, .. } if is_full(cause)));
    assert_eq!(store.remote.owned(), []);
    drop(store);

    rig.disk.state().capacity_bytes = None;
    verify(&rig.restore(ALL, &[&saved]));
}

#[test]
fn a_file_that_a_confirmed_checkpoint_holds_is_not_sent_again() {
    let rig = Rig::new(2 * MIB);
    let store = rig.open();
    load(&store, 0..ROWS);
    store.checkpoint(1);
    rig.disk.state().capacity_bytes = Some(0);
    store.settle();
    assert_eq!((store.counter("local_bytes"), store.counter("offload_bytes")), (0, 0));
    verify(&store);
}

#[test]
fn a_local_copy_is_not_dropped_against_an_unconfirmed_upload() {
    let rig = Rig::new(2 * MIB);
    let store = rig.open();
    load(&store, 0..ROWS);
    let doomed = store.save(1, Sharing::Incremental).unwrap();
    rig.disk.state().capacity_bytes = Some(0);
    store.settle();
    doomed.uploads.iter().for_each(|object| rig.storage.state().delete(*object));
    assert_eq!(store.counter("local_bytes"), 0);
    verify(&store);
}

#[test]
fn a_lazy_restore_reads_nothing_first_and_its_downloads_survive_an_abort() {
    let rig = Rig::new(2 * MIB);
    let saved = source(&rig);
    let store = rig.try_restore(ALL, &[&saved], true).unwrap();
    assert_eq!(rig.storage.state().bytes_read, 0);
    assert_eq!(store.counter("restore_pending_bytes"), saved.bytes);
    store.declare("v", Shape::Value).assert_filled([7], 100);
    assert!(rig.storage.state().bytes_read < saved.bytes / 4);

    assert!(store.step_transfer().unwrap());
    let aborted = store.snapshot(2, Sharing::Incremental).unwrap();
    aborted.cancel();
    store.abort(2);
    drop(aborted);
    while store.step_transfer().unwrap() {}
    assert_eq!(store.counter("download_bytes"), saved.bytes);
    assert_eq!(store.counter("restore_pending_bytes"), 0);
    assert_eq!(store.cost("remote_reads", || verify(&store)), 0);
    assert_eq!(store.checkpoint(3).uploaded_bytes, 0);
}

#[test]
fn an_unclaimed_source_may_be_deleted_after_the_first_checkpoint() {
    for disk_bytes in [None, Some(0)] {
        let rig = Rig::new(2 * MIB);
        let saved = source(&rig);
        rig.disk.state().capacity_bytes = disk_bytes;
        let store = rig.try_restore(ALL, &[&saved], true).unwrap();
        let reader = store.declare("v", Shape::Value).rows();
        let first = store.save(2, Sharing::Full).unwrap();
        saved.subsume(&first, &rig.storage);

        assert_eq!(count(reader) as u64, ROWS);
        verify(&store);
        drop(store);
        verify(&rig.try_restore(ALL, &[&first], true).unwrap());
    }
}

#[test]
fn a_reader_outlives_the_checkpoints_that_list_its_file() {
    let rig = Rig::new(2 * MIB);
    let mut saved = source(&rig);
    rig.disk.state().capacity_bytes = Some(0);
    let store = rig.try_restore(ALL, &[&saved], true).unwrap();
    let state = store.declare("v", Shape::Value);
    let (reader, savepoint) = (state.rows(), store.snapshot(-1, Sharing::None).unwrap());
    (0..ROWS).for_each(|row| state.clear(row));
    for id in 2..5 {
        store.flush();
        store.rest();
        let next = store.checkpoint(id);
        std::mem::replace(&mut saved, next).subsume(&saved, &rig.storage);
    }
    assert_eq!(count(reader) as u64, ROWS);
    verify(&rig.restore(ALL, &[&store.upload(&savepoint, false).unwrap()]));
    drop(savepoint);
    assert_eq!(store.checkpoint(5).bytes, 0);
}

#[test]
fn remote_reads_are_retried_within_a_bound_and_the_next_attempt_works() {
    let rig = Rig::new(2 * MIB);
    let saved = source(&rig);
    let store = rig.try_restore(ALL, &[&saved], true).unwrap();
    let state = store.declare("v", Shape::Value);
    rig.storage.state().failing_reads = 2;
    state.assert_filled([1], 100);

    rig.storage.state().failing_reads = 1_000;
    assert!(matches!(state.try_get(100), Err(Error::Io { .. })));
    assert!(matches!(store.save(2, Sharing::Full), Err(Error::Io { .. })));
    assert!(rig.storage.state().failed_reads < 40);

    rig.storage.state().failing_reads = 0;
    verify(&store);
    verify(&rig.restore(ALL, &[&store.save(3, Sharing::Full).unwrap()]));
}

#[test]
fn overwritten_values_are_reclaimed_remotely_through_lazy_restores() {
    let rig = Rig::new(8 * MIB).with("local_quota_bytes", &(4 * MIB).to_string());
    let (rows, value_bytes) = (160, 128 << 10);
    let mut store = rig.open();
    store.declare("v", Shape::Value).fill(0..rows, value_bytes);
    let (mut saved, mut sizes) = (store.checkpoint(0), Vec::new());
    let mut rng = fastrand::Rng::with_seed(1);
    for id in 1..=30 {
        if id % 5 == 0 {
            drop(store);
            store = rig.try_restore(ALL, &[&saved], true).unwrap();
        }
        store.declare("v", Shape::Value).fill((0..48).map(|_| rng.u64(..rows)), value_bytes);
        store.pass(2_000);
        let next = store.checkpoint(id);
        std::mem::replace(&mut saved, next).subsume(&saved, &rig.storage);
        sizes.push(saved.bytes / MIB as u64);
    }
    assert!(sizes.iter().all(|mebibytes| *mebibytes < 4 * 20), "{sizes:?}");
}

#[test]
fn a_checkpoint_keeps_listing_what_a_later_one_has_listed_for_a_reader() {
    let rig = Rig::new(2 * MIB);
    let saved = source(&rig);
    rig.disk.state().capacity_bytes = Some(0);
    let store = rig.try_restore(ALL, &[&saved], true).unwrap();
    let state = store.declare("v", Shape::Value);
    let reader = state.rows();
    (0..ROWS).for_each(|row| state.clear(row));
    store.flush();
    store.rest();

    let earlier = store.snapshot(2, Sharing::Incremental).unwrap();
    let later = store.save(3, Sharing::Incremental).unwrap();
    drop(reader);
    assert_eq!(later.files, saved.files);
    assert_eq!(store.upload(&earlier, true).unwrap().files, saved.files);
}
