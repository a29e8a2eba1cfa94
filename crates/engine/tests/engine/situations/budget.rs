//! Many stores in one slot.

use thalweg_engine::{Shape, Workers};

use crate::rig::{ALL, MIB, Rig};

#[test]
fn ten_stores_of_a_hundred_states_share_a_small_slot() {
    let mut rig = Rig::new(8 * MIB);
    rig.workers = Workers::start(1).unwrap();
    let stores: Vec<_> = (0..10).map(|_| rig.open()).collect();
    std::thread::scope(|scope| {
        for store in &stores {
            scope.spawn(move || {
                let declare = |n: u32| store.declare(&n.to_string(), Shape::Value);
                let states: Vec<_> = (0..100).map(declare).collect();
                for row in 0..300 {
                    states.iter().for_each(|state| state.fill([row], 100));
                }
                states.iter().for_each(|state| state.assert_filled(0..300, 100));
            });
        }
    });
    assert!(stores.iter().all(|store| store.counter("flushes") > 0));
}

#[test]
fn idle_stores_give_their_memory_to_a_busy_one() {
    let rig = Rig::new(8 * MIB);
    let idle: Vec<_> = (0..9).map(|_| rig.open()).collect();
    for store in &idle {
        store.declare("v", Shape::Value).fill(0..5_000, 100);
        (0..3_000).for_each(|key| _ = store.declare("t", Shape::Timers).add_timer(key, key));
    }
    let busy = rig.open();
    let state = busy.declare("v", Shape::Value);
    for _ in 0..6 {
        state.fill(0..20_000, 100);
        idle.iter().chain([&busy]).for_each(|store| store.settle());
        assert!(rig.memory_used() <= 8 * MIB, "{:?}", rig.budget.usage());
    }
    assert_eq!(busy.cost("file_reads", || state.assert_filled(0..20_000, 100)), 0);
    idle.iter().for_each(|store| store.declare("v", Shape::Value).assert_filled(0..5_000, 100));
}

#[test]
fn reads_go_on_when_the_host_has_taken_the_whole_budget() {
    let rig = Rig::new(2 * MIB);
    let first = rig.open();
    first.declare("v", Shape::Value).fill(0..20_000, 100);
    let store = rig.restore(ALL, &[&first.checkpoint(1)]);
    let _taken = rig.budget.charge_transfer(3 * MIB);
    let state = store.declare("v", Shape::Value);
    state.assert_filled(0..20_000, 100);
    state.fill(20_000..40_000, 100);
    state.assert_filled(20_000..40_000, 100);
    assert!(rig.memory_used() < 5 * MIB, "{:?}", rig.budget.usage());
}

#[test]
fn a_budget_that_cannot_be_kept_does_not_cost_a_flush_per_write() {
    let rig = Rig::new(64 << 10);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..5_000, 100);
    assert!(store.counter("flushes") < 50);
}
