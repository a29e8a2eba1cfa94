//! What checkpoints cost, and which files they may reuse.

use thalweg_engine::{Error, FORMAT_VERSION, Shape, Sharing};

use crate::numbered::noise;
use crate::rig::{ALL, MIB, Rig};

#[test]
fn the_synchronous_part_touches_no_file() {
    let rig = Rig::new(8 * MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..100_000, 100);
    let traffic = || {
        let disk = rig.disk.state();
        (disk.bytes_written, disk.reads, disk.live_files())
    };
    let before = traffic();
    let _snapshots = [1, 2, 3].map(|id| store.snapshot(id, Sharing::Incremental).unwrap());
    assert_eq!(traffic(), before);
}

#[test]
fn uploads_stay_near_the_change() {
    let mut rig = Rig::new(8 * MIB);
    rig.options.geometry.shard_bytes = 256 << 10;
    let store = rig.open();
    let state = store.declare("v", Shape::Value);
    let rows = 80_000;
    state.fill(0..rows, 100);
    store.flush();
    store.settle();
    let whole = store.checkpoint(0).bytes;

    let mut rng = fastrand::Rng::with_seed(1);
    let uploads: Vec<_> = (1..=100)
        .map(|id| {
            state.fill((0..rows / 50).map(|_| rng.u64(..rows)), 100);
            let uploaded = store.checkpoint(id).uploaded_bytes;
            store.settle();
            uploaded
        })
        .collect();
    let (changed, uploaded) = (2 * whole, uploads.iter().sum::<u64>());
    assert!(uploaded < changed * 7 / 2, "{uploaded} bytes sent for {changed} changed");
    assert!(uploads.iter().all(|bytes| *bytes < whole * 2 / 3), "{uploads:?} of {whole}");
}

#[test]
fn frequent_small_checkpoints_of_many_states_keep_few_files() {
    let rig = Rig::new(8 * MIB);
    let store = rig.open();
    let states: Vec<_> = (0..50).map(|n| store.declare(&n.to_string(), Shape::Value)).collect();
    let (mut most_files, mut uploads) = (0, 0);
    for id in 0..1_000 {
        states.iter().for_each(|state| state.fill([id], 20));
        assert_eq!(store.cost("files", || store.flush()), 1);
        let saved = store.checkpoint(id as i64);
        (most_files, uploads) = (most_files.max(saved.files.len()), uploads + saved.uploads.len());
        rig.wait(1_000);
        store.settle();
    }
    assert!(most_files <= 40 && uploads <= 2_000, "{most_files} files, {uploads} uploads");
}

#[test]
fn an_unconfirmed_or_aborted_upload_is_not_reused() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..100, 50);
    let first = store.save(1, Sharing::Incremental).unwrap();
    store.abort(1);
    let second = store.save(2, Sharing::Incremental).unwrap();
    let third = store.save(3, Sharing::Incremental).unwrap();
    assert_eq!([second.uploaded_bytes, third.uploaded_bytes], [first.bytes; 2]);
    store.confirm(3);
    assert_eq!(store.checkpoint(4).files, third.files);
}

#[test]
fn a_late_confirmation_does_not_revive_a_copy_that_a_later_checkpoint_replaced() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..100, 50);
    let first = store.save(1, Sharing::Incremental).unwrap();
    let second = store.save(2, Sharing::Incremental).unwrap();
    first.subsume(&second, &rig.storage);
    store.confirm(1);
    rig.restore(ALL, &[&store.checkpoint(3)]).declare("v", Shape::Value).assert_filled(0..100, 50);
}

#[test]
fn full_checkpoints_and_savepoints_reuse_nothing_and_only_the_former_are_reused() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..100, 50);
    let base = store.checkpoint(1);
    assert_eq!(store.save(2, Sharing::None).unwrap().uploaded_bytes, base.bytes);
    store.confirm(2);
    assert_eq!(store.checkpoint(3).files, base.files);
    let full = store.save(4, Sharing::Full).unwrap();
    assert_eq!(full.uploaded_bytes, base.bytes);
    store.confirm(4);
    assert_eq!(store.checkpoint(5).files, full.files);
}

#[test]
fn a_copy_that_the_host_forbids_is_uploaded_again() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..100, 50);
    let base = store.checkpoint(1);
    store.reusable_copies().into_iter().for_each(|copy| store.forbid_reuse(copy));
    assert_eq!(store.checkpoint(2).uploaded_bytes, base.bytes);
}

#[test]
fn cancelling_a_snapshot_loses_no_write() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).put(1, &noise(1, 50));
    let cancelled = store.snapshot(1, Sharing::Incremental).unwrap();
    cancelled.cancel();
    assert!(matches!(cancelled.plan(), Err(Error::Cancelled)));
    store.abort(1);
    rig.restore(ALL, &[&store.checkpoint(2)]).declare("v", Shape::Value).assert_filled([1], 50);
}

#[test]
fn a_newer_format_is_refused_with_the_way_forward() {
    let rig = Rig::new(MIB);
    let mut saved = rig.open().checkpoint(1);
    let version = FORMAT_VERSION.to_le_bytes();
    let place = saved.manifest.windows(4).position(|bytes| bytes == version).unwrap();
    saved.manifest[place] += 1;
    let (body, checksum) = saved.manifest.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(body).to_le_bytes();

    let refusal = rig.try_restore(ALL, &[&saved], false).err().unwrap();
    assert!(matches!(refusal, Error::UnsupportedVersion { .. }), "{refusal}");
    assert!(refusal.to_string().contains("canonical savepoint"));
}

#[test]
fn a_checkpoint_that_lacks_a_file_is_refused() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..100, 50);
    let mut saved = store.checkpoint(1);
    let (missing, _) = saved.files.pop().unwrap();
    for lazy in [false, true] {
        let refusal = rig.try_restore(ALL, &[&saved], lazy).err().unwrap();
        assert!(refusal.to_string().contains(&missing.to_string()), "{refusal}");
    }
}

#[test]
fn the_plan_of_an_overtaken_checkpoint_keeps_its_tokens() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..100, 50);
    store.checkpoint(1);
    let slow = store.snapshot(2, Sharing::Incremental).unwrap();
    let copy = slow.plan().unwrap().files[0].reuse.unwrap();
    store.save(3, Sharing::Full).unwrap();
    store.confirm(3);
    assert!(store.remote.object(copy).is_some());
}
