//! Timers spill like any state, and come back in order.

use thalweg_engine::{Shape, Sharing};

use crate::numbered::count;
use crate::rig::{ALL, HIGH, LOW, MIB, Rig};

#[test]
fn a_timer_behind_the_watermark_survives_a_checkpoint_and_fired_ones_stay_fired() {
    let rig = Rig::new(4 * MIB);
    let store = rig.open();
    let timers = store.declare("timers", Shape::Timers);
    (100..200).for_each(|time| _ = timers.add_timer(time, 1));
    store.checkpoint(1);
    (100..150).for_each(|time| assert_eq!(timers.fire(), Some((time, 1))));
    store.checkpoint(2);
    // One is new, and one has fired before.
    assert!(timers.add_timer(120, 1) && timers.add_timer(5, 1));
    store.checkpoint(3);
    store.rest();

    let store = rig.restore(ALL, &[&store.checkpoint(4)]);
    let timers = store.declare("timers", Shape::Timers);
    let fired: Vec<_> = std::iter::from_fn(|| timers.fire()).map(|timer| timer.0).collect();
    assert_eq!(fired, Vec::from_iter([5, 120].into_iter().chain(150..200)));
}

#[test]
fn halves_that_fired_to_different_times_merge_with_each_timer_once() {
    let rig = Rig::new(4 * MIB);
    let whole = rig.open();
    let timers = whole.declare("timers", Shape::Timers);
    for time in 0..100 {
        timers.add_timer(time, 1);
        timers.add_timer(time, 100);
    }
    let saved = whole.checkpoint(1);
    let [low, high] = [(LOW, 80), (HIGH, 10)].map(|(key_groups, fired)| {
        let half = rig.restore(key_groups, &[&saved]);
        (0..fired).for_each(|_| _ = half.declare("timers", Shape::Timers).fire());
        half.checkpoint(2)
    });

    let whole = rig.restore(ALL, &[&low, &high]);
    let timers = whole.declare("timers", Shape::Timers);
    let mut expected: Vec<_> = (80..100).map(|time| (time, 1)).collect();
    expected.extend((10..100).map(|time| (time, 100)));
    expected.sort();
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| timers.fire())), expected);
}

#[test]
fn registering_a_timer_again_writes_nothing_and_firing_next_to_nothing() {
    let rig = Rig::new(16 * MIB);
    let store = rig.open();
    let timers = store.declare("timers", Shape::Timers);
    (0..10_000).for_each(|key| _ = timers.add_timer(key / 1_000, key));
    store.checkpoint(1);
    (0..10_000).for_each(|key| assert!(!timers.add_timer(key / 1_000, key)));
    assert_eq!(store.checkpoint(2).uploaded_bytes, 0);
    (0..5_000).for_each(|_| _ = timers.fire());
    assert!(store.checkpoint(3).uploaded_bytes < 200);
    assert_eq!(count(timers.rows()), 5_000);
}

#[test]
fn a_timer_removed_while_it_is_only_on_disk_never_fires() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    let timers = store.declare("timers", Shape::Timers);
    (0..100_000).for_each(|key| _ = timers.add_timer(key, key));
    (0..100_000).filter(|key| key % 10 > 0).for_each(|key| _ = timers.remove_timer(key, key));
    let fired = std::iter::from_fn(|| timers.fire());
    assert!(fired.eq((0..100_000).step_by(10).map(|key| (key, key))));
    assert!(store.counter("timer_refills") > 0);
}

fn many_timers(total: u64, budget_bytes: usize) {
    let rig = Rig::new(budget_bytes);
    let store = rig.open();
    let timers = store.declare("timers", Shape::Timers);
    // Half of them share one timestamp.
    let time = |key: u64| if key.is_multiple_of(2) { 500 } else { key * 7_919 % 1_000 };
    for key in 0..total {
        timers.add_timer(time(key), key);
        if key % 4_096 == 0 {
            assert!(rig.memory_used() <= budget_bytes, "{:?}", rig.budget.usage());
            store.settle();
        }
    }
    let written = rig.disk.state().bytes_written;
    drop(store.snapshot(1, Sharing::Incremental).unwrap());
    assert_eq!(rig.disk.state().bytes_written, written);

    let (mut last, mut sum) = (0, 0);
    for fired in 0..total {
        let (due, key) = timers.fire().unwrap();
        assert!(due >= last && due == time(key));
        (last, sum) = (due, sum + key);
        if fired % 4_096 == 0 {
            assert!(rig.memory_used() <= budget_bytes, "{:?}", rig.budget.usage());
            store.settle();
        }
    }
    assert_eq!((timers.fire(), sum), (None, total * (total - 1) / 2));
    store.flush();
    store.rest();
    assert_eq!(store.checkpoint(2).bytes, 0);
}

#[test]
fn timers_many_times_the_budget_stay_inside_it() {
    many_timers(600_000, 4 * MIB);
}

#[test]
#[ignore = "soak"]
fn twenty_million_timers_stay_inside_the_budget() {
    many_timers(20_000_000, 64 * MIB);
}
