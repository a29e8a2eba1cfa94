//! A restore edits manifests, and narrows what each file shows.

use thalweg_engine::{KeyGroups, Shape};

use crate::numbered::{count, values};
use crate::rig::{ALL, HIGH, LOW, MIB, Rig};

#[test]
fn scaling_out_and_in_again_brings_no_key_back_and_doubles_no_list() {
    let rig = Rig::new(4 * MIB);
    let whole = rig.open();
    whole.declare("v", Shape::Value).fill(0..128, 100);
    (0..128).for_each(|row| whole.declare("l", Shape::List).append(row, b"first"));
    let saved = whole.checkpoint(1);

    let (low, high) = (rig.restore(LOW, &[&saved]), rig.restore(HIGH, &[&saved]));
    (1..64).for_each(|row| low.declare("v", Shape::Value).clear(row));
    low.declare("l", Shape::List).append(1, b"second");
    low.flush();
    low.rest();
    let (low, high) = (low.checkpoint(2), high.checkpoint(2));
    assert!(low.files.iter().all(|file| !saved.files.contains(file)));
    assert_eq!(high.files, saved.files);

    for halves in [[&low, &high], [&high, &low]] {
        let whole = rig.restore(ALL, &halves);
        let (value, list) = (whole.declare("v", Shape::Value), whole.declare("l", Shape::List));
        assert_eq!((value.get(1), count(value.rows())), (None, 65));
        list.append(1, b"third");
        assert_eq!(values(list.cells(1)), [&b"first"[..], b"second", b"third"]);
        assert_eq!(values(list.cells(100)), [b"first"]);
    }
}

#[test]
fn a_scale_in_of_many_parts_reinserts_and_uploads_nothing() {
    let rig = Rig::new(8 * MIB);
    let parts: Vec<_> = (0..32)
        .map(|part| {
            let store = rig.open_range(KeyGroups { first: part * 4, last: part * 4 + 3 });
            let rows = (0..12_800).filter(|row| row % 128 / 4 == u64::from(part));
            store.declare("v", Shape::Value).fill(rows, 100);
            store.checkpoint(1)
        })
        .collect();

    let store = rig.restore(ALL, &Vec::from_iter(&parts));
    assert_eq!(store.checkpoint(2).uploaded_bytes, 0);
    assert_eq!(store.counter("flush_bytes") + store.counter("compaction_bytes"), 0);
    assert_eq!(store.counter("run_depth"), 1);
    store.declare("v", Shape::Value).assert_filled(0..12_800, 100);
}

#[test]
fn foreign_key_groups_leave_the_disk_of_an_idle_store() {
    let rig = Rig::new(8 * MIB);
    let whole = rig.open();
    whole.declare("v", Shape::Value).fill(0..25_600, 100);
    let saved = whole.checkpoint(1);

    let quarter = rig.restore(KeyGroups { first: 0, last: 31 }, &[&saved]);
    assert_eq!(quarter.counter("compaction_bytes"), 0);
    quarter.rest();
    assert!(quarter.counter("local_bytes") < saved.bytes / 3);
    assert!(quarter.checkpoint(2).bytes < saved.bytes / 3);
    quarter.declare("v", Shape::Value).assert_filled((0..25_600).filter(|row| row % 128 < 32), 100);
}

#[test]
fn a_scale_out_downloads_little_of_large_flushes_that_it_hides() {
    for separation in ["never", "always"] {
        let mut rig = Rig::new(16 * MIB).with("tuner", "disabled").with("separation", separation);
        rig.options.geometry.shard_bytes = 128 << 10;
        let whole = rig.open();
        for start in (0..12_800).step_by(1_280) {
            whole.declare("v", Shape::Value).fill(start..start + 1_280, 1_000);
            whole.flush();
        }
        whole.settle();
        let saved = whole.checkpoint(1);

        let third = rig.restore(KeyGroups { first: 43, last: 85 }, &[&saved]);
        let fetched = third.counter("local_bytes") + third.counter("remote_bytes");
        assert!(fetched < saved.bytes * 3 / 5, "{separation}: {fetched} of {}", saved.bytes);
        let rows = (0..12_800).filter(|row| (43..=85).contains(&(row % 128)));
        third.declare("v", Shape::Value).assert_filled(rows, 1_000);
    }
}

#[test]
fn a_state_that_is_never_registered_is_kept() {
    let rig = Rig::new(4 * MIB);
    let first = rig.open();
    first.declare("dormant", Shape::Value).fill(0..100, 50);
    first.declare("busy", Shape::Value).fill(0..1_000, 50);

    let second = rig.restore(ALL, &[&first.checkpoint(1)]);
    for _ in 0..20 {
        second.declare("busy", Shape::Value).fill(0..1_000, 50);
        second.flush();
        second.rest();
    }
    let third = rig.restore(ALL, &[&second.checkpoint(2)]);
    third.declare("dormant", Shape::Value).assert_filled(0..100, 50);
}
