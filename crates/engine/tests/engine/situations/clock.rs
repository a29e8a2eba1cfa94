//! A clock that is set back brings nothing back, and holds nothing up.

use thalweg_engine::{Shape, StateOptions};

use crate::numbered::{State, count};
use crate::rig::{ALL, HIGH, LOW, MIB, Opened, Rig};

const LIFE_MILLIS: i64 = 8_000;
const YEAR_MILLIS: i64 = 365 * 24 * 3_600_000;

fn mortal(store: &Opened, shape: Shape) -> State<'_> {
    let options = StateOptions { lifetime_millis: Some(LIFE_MILLIS), ..StateOptions::default() };
    store.declare_with("state", shape, options)
}

fn write(state: State, shape: Shape) {
    match shape {
        Shape::Value => state.put(1, b"value"),
        Shape::Map => state.put_cell(1, 1, b"value"),
        _ => state.append(1, b"value"),
    }
}

fn is_there(state: State, shape: Shape) -> bool {
    match shape {
        Shape::Value => state.get(1).is_some(),
        Shape::Map => state.get_cell(1, 1).is_some(),
        _ => !state.is_empty(1),
    }
}

/// Lets an entry on disk expire, has `look` find it gone, and sets the clock back.
fn assert_stays_gone(look: impl Fn(State, Shape)) {
    for shape in [Shape::Value, Shape::Map, Shape::List] {
        let rig = Rig::new(MIB);
        let first = rig.open();
        write(mortal(&first, shape), shape);
        let store = rig.restore(ALL, &[&first.checkpoint(1)]);
        rig.wait(LIFE_MILLIS);
        look(mortal(&store, shape), shape);
        rig.wait(-LIFE_MILLIS);

        let low = rig.restore(LOW, &[&store.checkpoint(2)]);
        let merged = rig.restore(ALL, &[&low.checkpoint(3), &rig.open_range(HIGH).checkpoint(3)]);
        for store in [store, low, merged] {
            let state = mortal(&store, shape);
            assert!(count(state.rows()) == 0 && !is_there(state, shape), "{shape:?} is back");
        }
    }
}

#[test]
fn what_expired_and_was_cleared_stays_gone() {
    assert_stays_gone(|state, shape| {
        assert!(!is_there(state, shape));
        state.clear(1);
    });
}

#[test]
fn what_expired_and_was_rewritten_and_removed_stays_gone() {
    assert_stays_gone(|state, shape| {
        assert!(!is_there(state, shape));
        write(state, shape);
        if shape == Shape::Map { state.remove_cell(1, 1) } else { state.clear(1) }
    });
}

#[test]
fn what_a_read_or_a_view_found_expired_stays_gone() {
    assert_stays_gone(|state, shape| assert!(!is_there(state, shape)));
    assert_stays_gone(|state, _| assert_eq!(count(state.rows()), 0));
}

#[test]
fn after_a_clock_was_years_ahead_new_entries_live_and_expire() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    let state = mortal(&store, Shape::Value);
    state.put(1, b"before");
    rig.wait(10 * YEAR_MILLIS);
    assert_eq!(state.get(1), None);
    rig.wait(-10 * YEAR_MILLIS);

    state.put(2, b"after");
    rig.wait(LIFE_MILLIS - 1);
    assert!(state.get(2).is_some());
    rig.wait(LIFE_MILLIS + 1);
    assert_eq!(state.get(2), None);
}

#[test]
fn the_pause_after_a_failed_download_ends_if_the_clock_is_set_back() {
    let rig = Rig::new(MIB);
    let first = rig.open();
    first.declare("v", Shape::Value).fill(0..100, 100);
    let store = rig.try_restore(ALL, &[&first.checkpoint(1)], true).unwrap();
    rig.storage.state().failing_reads = 1_000;
    assert!(!store.step_transfer().unwrap());
    rig.storage.state().failing_reads = 0;
    assert!(!store.step_transfer().unwrap());

    rig.wait(-YEAR_MILLIS);
    store.settle();
    assert_eq!(store.counter("restore_pending_bytes"), 0);
}
