//! Nothing waits or does I/O under a store's lock, and every wait can be cancelled.

use std::sync::{Arc, mpsc};
use std::thread;

use thalweg_engine::{Clock, Error, Result, Shape, Sharing, StateOptions, Store, Workers};

use crate::fakes::gate::{Gate, PATIENCE};
use crate::fakes::interlude;
use crate::numbered::{count, noise};
use crate::rig::{ALL, MIB, Opened, Rig};

const HELD: &str = "held up";

#[derive(Default)]
struct GatedClock(Gate);

impl Clock for GatedClock {
    fn now_millis(&self) -> i64 {
        if thread::current().name() == Some(HELD) {
            self.0.pass();
        }
        0
    }
}

/// Runs `call` on a thread of its own, and fails if it hangs.
fn returns<T: Send + 'static>(store: &Arc<Store>, call: fn(&Store) -> T) -> T {
    let (store, (sender, receiver)) = (store.clone(), mpsc::channel());
    thread::spawn(move || sender.send(call(&store)));
    receiver.recv_timeout(PATIENCE).expect("the call hangs")
}

fn threaded(budget_bytes: usize) -> Rig {
    let mut rig = Rig::new(budget_bytes);
    rig.workers = Workers::start(1).unwrap();
    rig
}

fn write_until_refused(store: &Opened) -> Error {
    let state = store.declare("v", Shape::Value);
    let write = |row| state.at(row, |store, row| store.put(row, &noise(1, 100)));
    (0..).map(write).find_map(Result::err).unwrap()
}

#[test]
fn no_file_is_touched_under_the_lock() {
    let rig = Rig::new(MIB).with("local_quota_bytes", "300000").with("separation", "always");
    let rig = rig.with("tuner", "disabled");
    let store = rig.open();
    let locked = store.store.clone();
    let take_the_lock = move |_| drop(returns(&locked, Store::counters));
    interlude::during(take_the_lock, || {
        let (value, map) = (store.declare("v", Shape::Value), store.declare("m", Shape::Map));
        let timers = store.declare("t", Shape::Timers);
        for n in 0..30_000 {
            value.fill([n], if n % 100 == 0 { 300 } else { 20 });
            map.put_cell(n % 3, n, b"value");
            timers.add_timer(n, n);
        }
        store.checkpoint(1);
        store.settle();
        value.assert_filled((1..30_000).step_by(100), 20);
        value.assert_filled((0..30_000).step_by(100), 300);
        assert_eq!(map.first_keys(0, usize::MAX).len(), 10_000);
        assert_eq!(count(value.rows()), 30_000);
        assert_eq!(std::iter::from_fn(|| timers.fire()).count(), 30_000);
    });
    for counter in ["file_reads", "remote_reads", "compactions", "timer_refills"] {
        assert!(store.counter(counter) > 0, "{counter}");
    }
}

#[test]
fn a_writer_waits_for_memory_with_the_lock_free_and_can_be_cancelled() {
    let rig = threaded(2 * MIB);
    let store = rig.open();
    let stall = rig.disk.appends.close();
    thread::scope(|scope| {
        let writer = scope.spawn(|| write_until_refused(&store));
        let stall = stall;
        stall.await_caller();
        let has_stalled =
            |store: &Store| crate::rig::find_counter(store.counters(), "stall_millis") > 0;
        while !returns(&store.store, has_stalled) {
            assert!(rig.memory_used() < 3 * MIB, "{:?}", rig.budget.usage());
            thread::yield_now();
        }
        returns(&store.store, Store::cancel);
        assert!(matches!(writer.join().unwrap(), Error::Cancelled));
    });
}

#[test]
fn a_store_that_is_held_up_does_not_hold_up_its_neighbour_or_its_own_cancellation() {
    let mut rig = Rig::new(2 * MIB);
    // One worker of each lane may be waiting for the held store.
    rig.workers = Workers::start(2).unwrap();
    let clock = Arc::new(GatedClock::default());
    let held = rig.open_with_clock(ALL, clock.clone());
    let neighbour = rig.open();
    let options = StateOptions { lifetime_millis: Some(9), ..StateOptions::default() };
    let list = held.declare_with("l", Shape::List, options);
    (0..2_000).for_each(|n| list.append(n, &noise(n, 100)));
    held.flush();
    thread::scope(|scope| {
        // A scan asks the clock under the lock.
        let stall = clock.0.close();
        let scanner = thread::Builder::new().name(HELD.into());
        scanner.spawn_scoped(scope, || list.at(1, Store::is_empty)).unwrap();
        stall.await_caller();
        returns(&neighbour.store, |store| {
            let id = store.state("v", Shape::Value).unwrap();
            crate::numbered::State { store, id }.fill(0..50_000, 100);
        });
        returns(&held.store, Store::cancel);
    });
}

#[test]
fn flushes_go_on_while_a_compaction_is_stuck() {
    let rig = threaded(8 * MIB);
    let store = rig.open();
    let stall = rig.disk.reads.close();
    for row in 0..rig.options.geometry.fan_in as u64 + 1 {
        store.declare("v", Shape::Value).fill([row], 100);
        store.flush();
    }
    stall.await_caller();
    store.declare("v", Shape::Value).fill(100..200, 100);
    returns(&store.store, |store| store.snapshot(1, Sharing::None)?.plan().map(drop)).unwrap();
}

#[test]
fn a_lazy_restore_downloads_several_files_at_once() {
    let rig = threaded(8 * MIB);
    let first = rig.open();
    for start in [0, 100, 200] {
        first.declare("v", Shape::Value).fill(start..start + 100, 100);
        first.flush();
    }
    let saved = first.checkpoint(1);
    drop(first);
    let store = rig.open();
    let stall = rig.disk.appends.close();
    store.restore(vec![saved.part(&store.remote)], true).unwrap();
    stall.await_callers(3);
    store.declare("v", Shape::Value).assert_filled(0..300, 100);
}

#[test]
fn a_wait_for_a_flush_can_be_cancelled() {
    let rig = threaded(2 * MIB);
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..100, 100);
    let stall = rig.disk.appends.close();
    let [first, second] = [1, 2].map(|id| store.snapshot(id, Sharing::Incremental).unwrap());
    thread::scope(|scope| {
        let waits = [&first, &second].map(|snapshot| scope.spawn(|| snapshot.plan().map(drop)));
        stall.await_caller();
        let [by_snapshot, by_store] = waits;
        first.cancel();
        assert!(matches!(by_snapshot.join().unwrap(), Err(Error::Cancelled)));
        store.cancel();
        assert!(matches!(by_store.join().unwrap(), Err(Error::Cancelled)));
    });
}

#[test]
fn a_restore_a_download_and_a_compaction_end_soon_after_a_cancel() {
    let rig = Rig::new(8 * MIB);
    let source = rig.open();
    for start in (0..80_000).step_by(8_000) {
        source.declare("v", Shape::Value).fill(start..start + 8_000, 100);
        source.flush();
    }
    let saved = source.checkpoint(1);
    type Work<'a> = &'a dyn Fn(&Opened) -> Result<()>;
    let works: [Work; 3] = [
        &|store| store.restore(vec![saved.part(&store.remote)], false),
        &|store| store.step_transfer().map(drop),
        &|store| store.step_compaction().map(drop),
    ];
    for (number, work) in works.into_iter().enumerate() {
        let store = if number == 0 {
            rig.open()
        } else {
            rig.try_restore(ALL, &[&saved], number == 1).unwrap()
        };
        let bytes_read = || rig.disk.state().bytes_read + rig.storage.state().bytes_read;
        let (cancelled, before) = (store.store.clone(), bytes_read());
        let result = interlude::during(move |_| cancelled.cancel(), || work(&store));
        assert!(matches!(result, Err(Error::Cancelled)), "{number}: {result:?}");
        assert!(bytes_read() - before < saved.bytes / 20);
    }
}

#[test]
fn a_read_whose_stream_a_cancel_closes_reports_the_cancel() {
    let rig = Rig::new(8 * MIB);
    let source = rig.open();
    source.declare("v", Shape::Value).fill(0..1_000, 100);
    let store = rig.try_restore(ALL, &[&source.checkpoint(1)], true).unwrap();
    let (state, cancelled) = (store.declare("v", Shape::Value), store.store.clone());
    rig.storage.state().failing_reads = 1;
    let read = || state.at(7, |store, row| store.get(row, &mut Vec::new()));
    let result = interlude::during(move |_| cancelled.cancel(), read);
    assert!(matches!(result, Err(Error::Cancelled)), "{result:?}");
}

#[test]
fn a_panic_in_the_background_fails_the_store_and_spares_the_workers() {
    let rig = threaded(2 * MIB);
    rig.disk.state().panics = true;
    let failure = write_until_refused(&rig.open());
    assert!(matches!(&failure, Error::Internal(text) if text.contains("injected")), "{failure}");
    rig.disk.state().panics = false;
    rig.open().declare("v", Shape::Value).fill(0..50_000, 100);
}
