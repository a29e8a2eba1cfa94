//! Which rows stay in memory.

use thalweg_engine::{Shape, StateOptions};

use crate::rig::{ALL, MIB, Opened, Rig};

const ROWS: u64 = 200_000;

/// About five times a budget of 4 MiB, with nothing in memory.
fn cold(rig: &Rig) -> Opened {
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..ROWS, 100);
    store.flush();
    store.settle();
    let saved = store.checkpoint(1);
    drop(store);
    rig.restore(ALL, &[&saved])
}

fn misses(store: &Opened, rows: std::ops::Range<u64>) -> u64 {
    let count = rows.end - rows.start;
    let state = store.declare("v", Shape::Value);
    let hits = store.cost("hits", || state.assert_filled(rows, 100));
    store.settle();
    count - hits
}

#[test]
fn neither_a_flush_nor_a_compaction_makes_the_job_cold() {
    let rig = Rig::new(16 * MIB).with("tuner", "disabled");
    let store = rig.open();
    for start in (0..20_000).step_by(1_000) {
        store.declare("v", Shape::Value).fill(start..start + 1_000, 100);
        store.flush();
        store.settle();
    }
    assert!(store.counter("compactions") > 0);
    assert_eq!(misses(&store, 0..20_000), 0);
}

#[test]
fn hot_rows_survive_a_scan() {
    let rig = Rig::new(4 * MIB).with("bypass_hit_ratio", "-1");
    let store = cold(&rig);
    (0..3).for_each(|_| _ = misses(&store, 0..5_000));
    assert_eq!(misses(&store, 0..5_000), 0);
    misses(&store, 5_000..ROWS);
    assert!(misses(&store, 0..5_000) < 250);
}

#[test]
fn switching_the_value_cache_off_sends_reads_to_files() {
    let rig = Rig::new(4 * MIB).with("value_cache", "false");
    let store = cold(&rig);
    store.declare("v", Shape::Value).fill(0..1_000, 100);
    store.flush();
    store.settle();
    assert_eq!([misses(&store, 0..2_000), misses(&store, 0..2_000)], [2_000; 2]);
    assert_eq!(store.counter("cached_values"), 0);
}

#[test]
fn the_stores_of_a_budget_share_the_cap_on_cached_values() {
    let rig = Rig::new(32 * MIB).with("value_cache_rows", "5000").with("bypass_hit_ratio", "-1");
    let stores = [cold(&rig), cold(&rig)];
    for store in &stores {
        misses(store, 0..20_000);
        store.declare("v", Shape::Value).fill(20_000..40_000, 100);
        store.flush();
        store.settle();
        let cached: u64 = stores.iter().map(|store| store.counter("cached_values")).sum();
        assert!((1..=5_000).contains(&cached), "{cached}");
    }
    (0..3).for_each(|_| _ = misses(&stores[0], 0..1_000));
    assert_eq!(misses(&stores[0], 0..1_000), 0);
}

#[test]
fn a_state_with_a_poor_hit_ratio_is_bypassed_and_comes_back() {
    for (ratio, is_bypassed) in [("0.2", true), ("-1", false)] {
        let rig = Rig::new(4 * MIB).with("bypass_hit_ratio", ratio);
        let store = cold(&rig);
        let state = store.declare("v", Shape::Value);
        misses(&store, 0..ROWS);
        assert_eq!(state.counter("bypassed") > ROWS / 2, is_bypassed);
        assert_eq!(state.counter("bypassed") > 0, is_bypassed);

        (0..30).for_each(|_| _ = misses(&store, 0..2_000));
        assert_eq!(misses(&store, 0..2_000), 0);
        let bypassed = state.counter("bypassed");
        misses(&store, 2_000..2_100);
        assert_eq!(state.counter("bypassed"), bypassed);
    }
}

#[test]
fn a_hot_join_key_is_probed_from_memory_unless_that_is_switched_off() {
    for keep_whole_maps in [true, false] {
        let rig = Rig::new(4 * MIB);
        let first = rig.open();
        (0..500).for_each(|cell| first.declare("m", Shape::Map).put_cell(1, cell, b"record"));
        let store = rig.restore(ALL, &[&first.checkpoint(1)]);
        let options = StateOptions { keep_whole_maps, ..StateOptions::default() };
        let map = store.declare_with("m", Shape::Map, options);
        map.first_keys(1, usize::MAX);
        let reads = store.cost("file_reads", || {
            for cell in 500..600 {
                map.put_cell(1, cell, b"record");
                assert_eq!(map.first_keys(1, usize::MAX).len() as u64, cell + 1);
            }
        });
        assert!(if keep_whole_maps { reads == 0 } else { reads >= 100 }, "{reads}");
    }
}

#[test]
fn hits_fall_off_gradually_as_state_outgrows_memory() {
    let percent = [10_000, 25_000, 50_000, 100_000].map(|rows| {
        let rig = Rig::new(4 * MIB);
        let store = rig.open();
        let state = store.declare("v", Shape::Value);
        state.fill(0..rows, 100);
        let mut rng = fastrand::Rng::with_seed(1);
        let mut round = || {
            store.settle();
            for row in (0..10_000).map(|_| rng.u64(..rows)) {
                state.assert_filled([row], 100);
                state.fill([row], 100);
            }
        };
        (0..5).for_each(|_| round());
        store.cost("hits", || (0..5).for_each(|_| round())) / 500
    });
    let is_slope = percent.windows(2).all(|pair| pair[1] * 3 >= pair[0]);
    assert!(percent[0] == 100 && is_slope, "{percent:?}");
}
