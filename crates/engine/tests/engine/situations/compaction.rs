//! What a merge may leave out.

use thalweg_engine::Shape;

use crate::numbered::count;
use crate::rig::{ALL, MIB, Rig};

#[test]
fn tombstones_and_markers_outlive_a_merge_that_leaves_out_the_oldest_run() {
    let rig = Rig::new(16 * MIB).with("tuner", "disabled");
    let store = rig.open();
    let (value, map) = (store.declare("v", Shape::Value), store.declare("m", Shape::Map));
    value.fill(0..20_000, 100);
    (0..20_000).for_each(|row| map.put_cell(row, 1, &[0; 100]));
    let oldest = store.checkpoint(1);
    for row in 0..20 {
        value.clear(row);
        map.clear(row);
        map.remove_cell(100 + row, 1);
        store.flush();
        store.settle();
    }
    let saved = store.checkpoint(2);
    assert!(store.counter("compactions") > 0 && saved.files.contains(&oldest.files[0]));

    let store = rig.restore(ALL, &[&saved]);
    assert_eq!(count(store.declare("v", Shape::Value).rows()), 20_000 - 20);
    assert_eq!(count(store.declare("m", Shape::Map).rows()), 20_000 - 40);
}

#[test]
fn an_idle_store_sheds_what_was_removed() {
    let rig = Rig::new(16 * MIB);
    let store = rig.open();
    let (value, list) = (store.declare("v", Shape::Value), store.declare("l", Shape::List));
    value.fill(0..20_000, 100);
    (0..20_000).for_each(|_| list.append(1, b"element"));
    store.checkpoint(1);
    (0..20_000).for_each(|row| value.clear(row));
    list.clear(1);
    store.flush();
    store.rest();
    assert_eq!((store.checkpoint(2).bytes, store.local_files().len()), (0, 0));
}

#[test]
fn overwriting_keeps_the_disk_near_the_live_size() {
    let rig = Rig::new(2 * MIB);
    let store = rig.open();
    let mut most = 0;
    for start in (0..400_000).step_by(2_000) {
        store.declare("v", Shape::Value).fill((start..start + 2_000).map(|n| n % 40_000), 100);
        store.pass(1_000);
        most = most.max(rig.disk.state().used_bytes);
    }
    assert!(most < 3 * 40_000 * 120, "{most}");
}
