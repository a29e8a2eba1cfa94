//! Expired cells leave by themselves, and bring nothing back.

use thalweg_engine::{Shape, StateOptions};

use crate::numbered::{State, count, noise, stamped, values};
use crate::rig::{ALL, MIB, Opened, Rig};

const TTL_MILLIS: i64 = 8_000;

fn with_ttl<'a>(store: &'a Opened, name: &str, shape: Shape) -> State<'a> {
    let options = StateOptions { ttl_millis: Some(TTL_MILLIS), ..StateOptions::default() };
    store.declare_with(name, shape, options)
}

fn with_lifetime(store: &Opened, lifetime_millis: Option<i64>) -> State<'_> {
    let options = StateOptions { lifetime_millis, ..StateOptions::default() };
    store.declare_with("v", Shape::Value, options)
}

#[test]
fn nine_tenths_leave_the_disk_and_the_checkpoints_of_an_idle_job_within_thirty_seconds() {
    for separation in ["never", "always"] {
        let rig = Rig::new(4 * MIB).with("separation", separation);
        let store = rig.open();
        let value = with_ttl(&store, "value", Shape::Value);
        let (map, list) =
            (with_ttl(&store, "map", Shape::Map), with_ttl(&store, "list", Shape::List));
        let lifetime = with_lifetime(&store, Some(TTL_MILLIS));
        for n in 0..10_000 {
            // One in fifty is far from expiring, so that no file expires whole.
            let time = rig.now() + if n % 50 == 0 { 1_000_000 } else { 0 };
            let bytes = stamped(time, &noise(n, 250));
            value.put(n, &bytes);
            map.put_cell(n % 100, n, &[&[0], &bytes[..]].concat());
            list.append(n % 100, &bytes);
            lifetime.put(n, &bytes);
        }
        let full = store.checkpoint(1).bytes;
        store.pass(30_000);
        assert!(rig.disk.state().used_bytes < full / 10 && store.checkpoint(2).bytes < full / 10);

        let store = rig.restore(ALL, &[&store.checkpoint(3)]);
        let value = store.declare("value", Shape::Value);
        assert!((0..10_000).step_by(50).all(|row| value.get(row).is_some()));
    }
}

#[test]
fn elements_that_share_a_cell_leave_once_the_latest_has_expired() {
    for separation in ["never", "always"] {
        let rig = Rig::new(4 * MIB).with("separation", separation);
        let store = rig.open();
        // A canonical savepoint is imported before its job says that there is a TTL.
        let list = store.declare("list", Shape::List);
        let elements = [0, 60_000, 0].map(|ahead| stamped(rig.now() + ahead, &noise(1, 100)));
        for row in 0..5_000 {
            list.at(row, |store, row| store.append(row, elements.iter().map(|it| &it[..])))
                .unwrap();
        }
        let list = with_ttl(&store, "list", Shape::List);
        store.checkpoint(1);
        store.pass(50_000);
        assert!((0..5_000).step_by(50).all(|row| values(list.cells(row)) == elements));
        store.pass(50_000);
        assert_eq!(count(list.rows()), 0);
    }
}

#[test]
fn expired_cells_leave_the_memory_of_an_idle_job() {
    let rig = Rig::new(32 * MIB);
    let store = rig.open();
    let value = with_ttl(&store, "value", Shape::Value);
    (0..50_000).for_each(|row| value.put(row, &stamped(rig.now(), &noise(row, 100))));
    store.pass(30_000);
    let segments = rig.budget.usage().into_iter().find(|used| used.0 == "segments");
    assert!(segments.unwrap().1 < 500_000, "{segments:?}");
    assert!(store.checkpoint(1).bytes < 500_000);
}

#[test]
fn an_oldest_run_that_has_all_expired_is_dropped_unread() {
    let rig = Rig::new(4 * MIB);
    let store = rig.open();
    let value = with_ttl(&store, "value", Shape::Value);
    (0..10_000).for_each(|row| value.put(row, &stamped(rig.now(), &noise(row, 100))));
    store.flush();
    store.settle();
    rig.wait(TTL_MILLIS);
    assert_eq!(store.cost("read_bytes", || store.settle()), 0);
    assert_eq!(store.counter("local_bytes"), 0);
}

/// A large run that never expires, and over it `runs` small ones that have.
fn expired_over_eternal(runs: u64) {
    let rig = Rig::new(16 * MIB);
    let store = rig.open();
    with_lifetime(&store, None).fill(0..20_000, 100);
    let oldest = store.checkpoint(1);
    for row in 0..runs {
        with_lifetime(&store, Some(TTL_MILLIS)).put(row, b"short-lived");
        store.flush();
    }
    rig.wait(TTL_MILLIS);
    store.rest();
    let saved = store.checkpoint(2);
    assert!(saved.files.contains(&oldest.files[0]));

    let store = rig.restore(ALL, &[&saved]);
    assert_eq!(count(with_lifetime(&store, None).rows()) as u64, 20_000 - runs);
}

#[test]
fn a_newer_run_that_has_all_expired_still_hides_what_it_replaced() {
    expired_over_eternal(1);
}

#[test]
fn an_expired_cell_becomes_a_tombstone_in_a_merge_that_leaves_out_the_oldest_run() {
    expired_over_eternal(12);
}

#[test]
fn nothing_expires_in_a_restored_state_until_it_is_registered() {
    let rig = Rig::new(4 * MIB);
    let first = rig.open();
    (0..1_000)
        .for_each(|row| with_ttl(&first, "v", Shape::Value).put(row, &stamped(rig.now(), b"")));
    let saved = first.checkpoint(1);

    let store = rig.restore(ALL, &[&saved]);
    store.rest();
    assert_eq!(store.checkpoint(2).files, saved.files);
    with_ttl(&store, "v", Shape::Value);
    store.rest();
    assert_eq!(store.checkpoint(3).bytes, 0);
}

#[test]
fn runs_far_apart_in_age_stay_unmerged_and_expire_whole() {
    let rig = Rig::new(4 * MIB);
    let store = rig.open();
    let ttl_millis = Some(100_000);
    let options = StateOptions { ttl_millis, ..StateOptions::default() };
    let value = store.declare_with("v", Shape::Value, options);
    for second in (0..600).step_by(10) {
        for row in second * 100..second * 100 + 1_000 {
            value.put(row, &stamped(rig.now(), &noise(row, 100)));
        }
        store.flush();
        store.pass(10_000);
        assert!(store.counter("local_bytes") < 13 * 130_000);
    }
    let (flushed, copied) = (store.counter("flush_bytes"), store.counter("compaction_bytes"));
    assert!(copied < flushed / 4, "{copied} copied of {flushed}");
}

#[test]
fn a_lifetime_hides_at_once_and_a_change_applies_to_new_writes() {
    let rig = Rig::new(MIB);
    let first = rig.open();
    with_lifetime(&first, Some(100)).put(1, b"short");
    with_lifetime(&first, Some(200)).put(2, b"long");
    let store = rig.restore(ALL, &[&first.checkpoint(1)]);
    let state = with_lifetime(&store, None);
    state.put(3, b"eternal");
    for (millis, alive) in [(99, 3), (1, 2), (99, 2), (1, 1), (1_000_000, 1)] {
        rig.wait(millis);
        assert_eq!((1..=3).filter_map(|row| state.get(row)).count(), alive);
        assert_eq!(count(state.rows()), alive);
    }
}
