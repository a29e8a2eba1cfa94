//! What is absent is seldom looked for in a file.

use thalweg_engine::Shape;

use crate::numbered::noise;
use crate::rig::{ALL, MIB, Opened, Rig};

const PROBES: u64 = 10_000;

/// Even rows of values and of maps, and the even cells of one wide map, in several runs and not in memory.
fn cold(rig: &Rig) -> Opened {
    let store = rig.open();
    let (value, map) = (store.declare("v", Shape::Value), store.declare("m", Shape::Map));
    for run in 0..4 {
        for n in (run * 2..2 * PROBES).step_by(8) {
            value.fill([n], 50);
            (0..3).for_each(|cell| map.put_cell(n, cell, b"value"));
            map.put_cell(1 << 40, n, &noise(n, 50));
        }
        store.flush();
    }
    let restored = rig.restore(ALL, &[&store.checkpoint(1)]);
    restored.settle();
    assert_eq!(restored.counter("run_depth"), 4);
    restored
}

/// The file reads for absent values, absent maps, and absent cells of a wide map.
fn reads_for_absent(rig: &Rig) -> [u64; 3] {
    let store = cold(rig);
    let (value, map) = (store.declare("v", Shape::Value), store.declare("m", Shape::Map));
    let probes: [&dyn Fn(u64) -> bool; 3] =
        [&|n| value.get(n).is_none(), &|n| map.first_keys(n, 9).is_empty(), &|n| {
            map.get_cell(1 << 40, n).is_none()
        }];
    probes.map(|is_absent| {
        store.cost("file_reads", || assert!((0..PROBES).all(|n| is_absent(2 * n + 1))))
    })
}

#[test]
fn absent_values_maps_and_cells_almost_never_read_a_file() {
    let reads = reads_for_absent(&Rig::new(16 * MIB));
    assert!(reads.iter().all(|reads| *reads < PROBES / 20), "{reads:?}");
}

#[test]
fn each_filter_switch_costs_its_own_reads() {
    let [values, maps, cells] =
        reads_for_absent(&Rig::new(16 * MIB).with("point_filters", "false"));
    assert!(values > PROBES && cells > PROBES && maps < PROBES / 20, "{values} {maps} {cells}");
    let [values, maps, cells] = reads_for_absent(&Rig::new(16 * MIB).with("row_filters", "false"));
    assert!(maps > PROBES && values + cells < PROBES / 10, "{values} {maps} {cells}");
}

#[test]
fn a_cold_row_costs_about_one_read_per_run_that_holds_it() {
    let rig = Rig::new(16 * MIB);
    let store = cold(&rig);
    let (value, map) = (store.declare("v", Shape::Value), store.declare("m", Shape::Map));
    let rows = || (0..PROBES).map(|n| 2 * n);
    let values = store.cost("file_reads", || value.assert_filled(rows(), 50));
    let maps =
        store.cost("file_reads", || assert!(rows().all(|n| map.first_keys(n, 9) == [0, 1, 2])));
    assert!(values.max(maps) < PROBES * 11 / 10, "{values} {maps}");
}

#[test]
fn counting_new_join_records_almost_never_reads_a_file() {
    let rig = Rig::new(16 * MIB);
    let store = cold(&rig);
    let map = store.declare("m", Shape::Map);
    let reads = store.cost("file_reads", || {
        for row in (0..PROBES).map(|n| 2 * n) {
            assert_eq!(map.get_cell(row, 77), None);
            map.put_cell(row, 77, b"count");
        }
    });
    assert!(reads < PROBES / 20, "{reads}");
}

#[test]
fn filters_that_outgrow_their_share_give_way_gradually() {
    // A budget of 4 MiB has room for the whole filters of about 500,000 rows.
    let percent_of_runs_read = [400_000, 800_000, 1_600_000].map(|rows| {
        let rig = Rig::new(4 * MIB);
        let store = rig.open();
        let state = store.declare("v", Shape::Value);
        for row in 0..rows {
            state.put(2 * row, b"");
            if row % 20_000 == 0 {
                store.settle();
            }
        }
        store.flush();
        store.settle();
        let probe = || assert!((0..PROBES).all(|n| state.get(2 * n + 1).is_none()));
        let reads = store.cost("file_reads", probe);
        assert!(rig.memory_used() <= 4 * MIB, "{:?}", rig.budget.usage());
        reads * 100 / PROBES / store.counter("run_depth")
    });
    let [small, medium, large] = percent_of_runs_read;
    assert!(small < 2 && medium < 10 && large < 35, "{percent_of_runs_read:?}");
}
