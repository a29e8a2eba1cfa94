//! What each mode of the tuner moves and leaves, as the files and the log show it.

use fastrand::Rng;
use thalweg_engine::Shape;

use crate::fakes::journal::logged;
use crate::numbered::noise;
use crate::rig::{MIB, Opened, Rig};

/// One second of a job: random rows are written and read, and a checkpoint flushes them.
#[derive(Clone, Copy, Debug)]
struct Load {
    rows: u64,
    value_bytes: usize,
    writes: u64,
    reads: u64,
}

const SMALL_WRITES: Load = Load { rows: 200_000, value_bytes: 100, writes: 4_200, reads: 0 };
const LARGE_WRITES: Load = Load { rows: 200_000, value_bytes: 1_000, writes: 4_200, reads: 0 };
const UPDATES: Load = Load { rows: 40_000, value_bytes: 100, writes: 3_000, reads: 1_500 };
const COLD_UPDATES: Load = Load { rows: 100_000, value_bytes: 100, writes: 20_000, reads: 20_000 };

impl Load {
    fn run(self, store: &Opened, seconds: u64, rng: &mut Rng) {
        let state = store.declare("v", Shape::Value);
        for _ in 0..seconds {
            for _ in 0..self.writes {
                // Half of it compresses.
                let mut value = noise(rng.u64(..), self.value_bytes / 2);
                value.resize(self.value_bytes, 0);
                state.put(rng.u64(..self.rows), &value);
            }
            (0..self.reads).for_each(|_| drop(state.get(rng.u64(..self.rows))));
            store.flush();
            store.pass(1_000);
        }
    }
}

fn lines_with(lines: &[String], text: &str) -> usize {
    lines.iter().filter(|line| line.contains(text)).count()
}

#[test]
fn monitoring_gives_the_advice_that_active_follows_and_changes_nothing() {
    let [disabled, monitoring, active] = ["disabled", "monitoring", "active"].map(|mode| {
        let rig = Rig::new(4 * MIB).with("tuner", mode);
        let (store, rng) = (rig.open(), &mut Rng::with_seed(1));
        let lines = logged(|| {
            UPDATES.run(&store, 10, rng);
            LARGE_WRITES.run(&store, 5, rng);
        });
        let names = ["flush_bytes", "compaction_bytes", "blob_bytes", "files", "tuner_decisions"];
        (names.map(|name| store.counter(name)), lines)
    });
    assert_eq!(monitoring.0, disabled.0);
    assert!(active.0.iter().zip(disabled.0).all(|(moved, fixed)| *moved != fixed));

    assert_eq!(lines_with(&disabled.1, "tuner"), 0);
    assert_eq!(lines_with(&monitoring.1, "the tuner moves"), 0);
    assert_eq!(lines_with(&active.1, "the tuner moves") as u64, active.0[4]);
    for (lines, verb) in [(monitoring.1, "advises moving \"v\""), (active.1, "moves \"v\"")] {
        let parts = [verb, "separate values from", "4200 writes (4200000 bytes)"];
        let tells_all = |line: &String| parts.iter().all(|part| line.contains(part));
        assert!(lines.iter().any(tells_all), "{lines:#?}");
    }
}

/// How much `counter` rises once the tuner has seen `load`: when disabled, active and forceful.
fn with_setting(name: &str, value: &str, load: Load, counter: &str) -> [u64; 3] {
    ["disabled", "active", "forceful"].map(|mode| {
        let rig = Rig::new(4 * MIB).with("tuner", mode).with(name, value);
        let (store, rng) = (rig.open(), &mut Rng::with_seed(1));
        load.run(&store, 4, rng);
        store.cost(counter, || load.run(&store, 2, rng))
    })
}

#[test]
fn active_leaves_the_separation_that_the_user_set_and_forceful_moves_it() {
    for (name, value) in [("separation", "never"), ("separation_threshold_bytes", "1500")] {
        let [_, active, forceful] = with_setting(name, value, LARGE_WRITES, "blob_bytes");
        assert!(active == 0 && forceful > 8_000_000, "{name}: {active} {forceful}");
    }
    let [_, active, forceful] = with_setting(
        "separation",
        "always",
        Load { reads: 9_000, rows: 9_000, ..LARGE_WRITES },
        "blob_bytes",
    );
    assert!(active > 4_000_000 && forceful == 0, "{active} {forceful}");
}

#[test]
fn active_leaves_the_compression_that_the_user_set_and_forceful_moves_it() {
    let [fixed, active, forceful] = with_setting("compression", "all", COLD_UPDATES, "flush_bytes");
    assert!(active == fixed && forceful > fixed * 5 / 4, "{fixed} {active} {forceful}");
}

#[test]
fn flushes_are_compressed_while_files_are_seldom_read() {
    let flushed_per_write = |load: Load| {
        let rig = Rig::new(4 * MIB);
        let (store, rng) = (rig.open(), &mut Rng::with_seed(1));
        load.run(&store, 4, rng);
        store.cost("flush_bytes", || load.run(&store, 2, rng)) / (2 * load.writes)
    };
    let [unread, read] = [SMALL_WRITES, COLD_UPDATES].map(flushed_per_write);
    assert!(unread < 90 && read > 100, "{unread} {read}");
}

#[test]
fn active_leaves_the_write_buffer_that_the_user_set_and_forceful_moves_it() {
    let [fixed, active, forceful] =
        with_setting("write_buffer_bytes", "262144", SMALL_WRITES, "flushes");
    assert!(active == fixed && forceful < fixed / 2, "{fixed} {active} {forceful}");
}

#[test]
fn under_a_steady_load_the_tuner_comes_to_rest() {
    // Steps finer than the gaps in the rules, so that some load is near each edge.
    let mixes = [40, 80, 160, 320, 640, 1_280, 2_560, 5_120, 10_240, 20_480];
    for (reads, value_bytes) in mixes.into_iter().zip([100, 600].into_iter().cycle()) {
        let load = Load { rows: 20_000, value_bytes, writes: 4_200, reads };
        let rig = Rig::new(2 * MIB);
        let (store, rng) = (rig.open(), &mut Rng::with_seed(reads));
        load.run(&store, 20, rng);
        let lines = logged(|| load.run(&store, 40, rng));
        assert!(lines_with(&lines, "the tuner moves") <= 1, "{load:?}: {lines:#?}");
    }
}

#[test]
fn a_load_that_flips_with_every_window_moves_nothing() {
    let rig = Rig::new(4 * MIB);
    let (store, rng) = (rig.open(), &mut Rng::with_seed(1));
    // The first window decides alone.
    UPDATES.run(&store, 1, rng);
    let decisions = store.cost("tuner_decisions", || {
        for _ in 0..8 {
            LARGE_WRITES.run(&store, 1, rng);
            UPDATES.run(&store, 1, rng);
        }
    });
    assert_eq!((decisions, store.counter("blob_bytes")), (0, 0));
}

#[test]
fn large_values_are_separated_from_the_first_flush_on() {
    let rig = Rig::new(16 * MIB);
    let store = rig.open();
    LARGE_WRITES.run(&store, 1, &mut Rng::with_seed(1));
    assert_eq!(store.counter("flushes"), 1);
    assert!(store.counter("blob_bytes") > store.counter("flush_bytes") * 9 / 10);
}

#[test]
fn runs_are_merged_for_reads_that_go_on_and_not_for_a_few() {
    let rig = Rig::new(4 * MIB);
    let (store, rng) = (rig.open(), &mut Rng::with_seed(1));
    Load { writes: 8_000, ..SMALL_WRITES }.run(&store, 24, rng);
    let reads = Load { writes: 0, reads: 4_200, ..SMALL_WRITES };
    let mut run = |seconds| store.cost("compaction_bytes", || reads.run(&store, seconds, rng));
    assert_eq!(run(2), 0);
    assert!(run(12) > 5_000_000);
}

#[test]
fn a_burst_period_starts_and_ends_on_time_and_puts_compaction_off() {
    let [usual, burst] = [false, true].map(|has_burst| {
        let mut rig = Rig::new(2 * MIB);
        let period = rig.now() + 20_001..rig.now() + 80_001;
        rig.options.bursts.extend(has_burst.then_some(period));
        let (store, rng) = (rig.open(), &mut Rng::with_seed(1));
        let [before, during, after] = [20, 60, 20].map(|seconds| {
            let mut lines = Vec::new();
            let work = || lines = logged(|| UPDATES.run(&store, seconds, rng));
            let copied = store.cost("compaction_bytes", work);
            let edges = ["starts", "ends"].map(|it| lines_with(&lines, &format!("period {it}")));
            (edges, copied)
        });
        let edges = usize::from(has_burst);
        assert_eq!([before.0, during.0, after.0], [[0, 0], [edges, 0], [0, edges]]);
        store.rest();
        (before.1, during.1, store.counter("local_bytes"))
    });
    assert_eq!(burst.0, usual.0);
    assert!(burst.1 < usual.1 / 2, "compaction wrote {} against {}", burst.1, usual.1);
    assert!(burst.2 < 2 * UPDATES.rows * 130, "{} bytes stay, against {}", burst.2, usual.2);
}
