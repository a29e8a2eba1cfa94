//! Large values kept apart from their keys.

use thalweg_engine::{Shape, StateOptions};

use crate::rig::{ALL, MIB, Opened, Rig};

const ROWS: u64 = 25_600;
const VALUE_BYTES: usize = 2_000;

fn load(store: &Opened, join_side: bool) {
    let options = StateOptions { join_side, ..StateOptions::default() };
    for start in (0..ROWS).step_by(100) {
        store.declare_with("v", Shape::Value, options).fill(start..start + 100, VALUE_BYTES);
        store.flush();
        store.pass(1_000);
    }
}

#[test]
fn compaction_does_not_copy_large_values_that_are_seldom_read() {
    let [never, always, auto] = ["never", "always", "auto"].map(|mode| {
        let rig = Rig::new(4 * MIB).with("separation", mode);
        let store = rig.open();
        load(&store, true);
        let copied = store.counter("compaction_bytes");
        store.declare("v", Shape::Value).assert_filled(0..ROWS, VALUE_BYTES);
        copied
    });
    assert!(always < never / 5 && auto < never / 2, "{never} {always} {auto}");
}

#[test]
fn values_under_the_threshold_stay_with_their_keys() {
    let rig =
        Rig::new(4 * MIB).with("separation", "always").with("separation_threshold_bytes", "500");
    let store = rig.open();
    let state = store.declare("v", Shape::Value);
    state.fill(0..100, 499);
    assert_eq!(store.cost("blob_bytes", || store.flush()), 0);
    state.fill(0..100, 500);
    assert!(store.cost("blob_bytes", || store.flush()) >= 50_000);
}

#[test]
fn dead_values_are_reclaimed_and_the_living_survive_a_restore() {
    let rig = Rig::new(4 * MIB).with("separation", "always");
    let store = rig.open();
    load(&store, false);
    let full = store.checkpoint(1).bytes;
    let state = store.declare("v", Shape::Value);
    (0..ROWS).filter(|row| row % 10 > 0).for_each(|row| state.clear(row));
    store.flush();
    store.rest();

    let saved = store.checkpoint(2);
    assert!(saved.bytes < full / 4, "{} of {full}", saved.bytes);
    let store = rig.restore(ALL, &[&saved]);
    store.declare("v", Shape::Value).assert_filled((0..ROWS).step_by(10), VALUE_BYTES);
}

#[test]
fn a_merge_after_a_restore_copies_no_separated_value() {
    let rig = Rig::new(16 * MIB);
    let first = rig.open();
    for start in (0..24_000).step_by(1_500) {
        first.declare("v", Shape::Value).fill(start..start + 1_500, 3_000);
        first.flush();
    }
    let saved = first.checkpoint(1);
    assert_eq!(first.counter("compactions"), 0);

    let second = rig.restore(crate::rig::ALL, &[&saved]);
    second.rest();
    assert!((1..saved.bytes / 20).contains(&second.counter("compaction_bytes")));
    second.declare("v", Shape::Value).assert_filled(0..24_000, 3_000);
}
