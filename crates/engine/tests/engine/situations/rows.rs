//! What changes to a row cost, and what they leave behind.

use thalweg_engine::{Error, MAX_KEY_BYTES, MAX_VALUE_BYTES, Parts, Row, ScanLimit, Shape};

use crate::model::reading::take_field;
use crate::numbered::{count, noise, values};
use crate::rig::{ALL, LOW, MIB, Rig};

#[test]
fn a_row_born_and_cleared_between_flushes_leaves_no_trace() {
    let rig = Rig::new(4 * MIB);
    let store = rig.open();
    let (value, list) = (store.declare("v", Shape::Value), store.declare("l", Shape::List));
    value.fill(0..100, 50);
    list.append(0, b"on disk");
    store.checkpoint(1);
    for row in 1_000..200_000 {
        assert!(value.get(row).is_none() && list.is_empty(row));
        value.fill([row], 50);
        list.append(row, b"element");
        value.clear(row);
        list.clear(row);
    }
    assert_eq!(store.checkpoint(2).uploaded_bytes, 0);
}

#[test]
fn a_row_written_blindly_over_an_old_one_is_not_taken_for_newborn() {
    let rig = Rig::new(4 * MIB);
    let first = rig.open();
    first.declare("v", Shape::Value).put(1, b"old");
    first.declare("m", Shape::Map).put_cell(1, 1, b"old");
    first.declare("m", Shape::Map).put_cell(2, 1, b"old");

    let store = rig.restore(ALL, &[&first.checkpoint(1)]);
    let (value, map) = (store.declare("v", Shape::Value), store.declare("m", Shape::Map));
    value.put(1, b"new");
    value.clear(1);
    map.put_cell(1, 1, b"new");
    map.remove_cell(1, 1);
    map.put_cell(2, 2, b"new");
    map.clear(2);

    assert_eq!((value.get(1), map.is_empty(1), map.is_empty(2)), (None, true, true));
    store.flush();
    assert_eq!(count(value.rows()) + count(map.rows()), 0);
}

#[test]
fn a_row_is_newborn_only_until_the_next_freeze() {
    let rig = Rig::new(4 * MIB);
    let store = rig.open();
    let (value, map) = (store.declare("v", Shape::Value), store.declare("m", Shape::Map));
    value.put(1, b"born");
    map.put_cell(1, 1, b"born");
    map.put_cell(2, 1, b"born");
    let frozen = store.snapshot(1, thalweg_engine::Sharing::Incremental).unwrap();

    value.put(1, b"changed");
    value.clear(1);
    map.put_cell(1, 2, b"changed");
    map.remove_cell(1, 1);
    map.put_cell(2, 2, b"changed");
    map.clear(2);
    drop(frozen);

    let store = rig.restore(ALL, &[&store.checkpoint(2)]);
    assert_eq!(store.declare("v", Shape::Value).get(1), None);
    let map = store.declare("m", Shape::Map);
    assert_eq!((map.first_keys(1, 9), map.first_keys(2, 9)), (vec![2], vec![]));
}

#[test]
fn writes_read_nothing_and_clearing_a_large_row_writes_one_marker() {
    let rig = Rig::new(4 * MIB);
    let first = rig.open();
    let map = first.declare("m", Shape::Map);
    (0..50_000).for_each(|cell| map.put_cell(1, cell, b"value"));
    first.declare("l", Shape::List).append(1, b"old");
    first.declare("v", Shape::Value).fill(0..100, 20);

    let store = rig.restore(ALL, &[&first.checkpoint(1)]);
    let map = store.declare("m", Shape::Map);
    let reads = store.cost("file_reads", || {
        store.declare("l", Shape::List).append(1, b"new");
        store.declare("v", Shape::Value).put(1, b"new");
        store.declare("v", Shape::Value).clear(2);
        map.put_cell(1, 7, b"new");
        map.remove_cell(1, 8);
        map.clear(1);
    });
    assert_eq!(reads, 0);
    assert!(store.checkpoint(2).uploaded_bytes < 1_000);
    assert_eq!(store.cost("file_reads", || assert!(map.is_empty(1))), 0);
}

#[test]
fn a_map_used_as_a_queue_costs_the_same_at_every_step() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    let queue = store.declare("queue", Shape::Map);
    let length = 20_000;
    (0..length).for_each(|cell| queue.put_cell(1, cell, &noise(cell, 100)));
    let mut reads_by_lap = Vec::new();
    for lap in 0..12 {
        let before = queue.counter("file_reads");
        for head in lap * length..(lap + 1) * length {
            assert!(!queue.is_empty(1));
            assert_eq!(queue.first_keys(1, 1), [head]);
            queue.remove_cell(1, head);
            queue.put_cell(1, head + length, &noise(head, 100));
            if head % 2_000 == 0 {
                store.flush();
                store.pass(1_000);
            }
        }
        reads_by_lap.push(queue.counter("file_reads") - before);
    }
    let [early, late] = [0..6, 6..12].map(|laps| reads_by_lap[laps].iter().sum::<u64>());
    let flat = reads_by_lap.iter().all(|reads| *reads < length / 4);
    assert!(flat && late <= early * 3 / 2, "{reads_by_lap:?}");
}

#[test]
fn asking_whether_an_emptied_map_is_empty_wades_through_it_once_at_most() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    let map = store.declare("map", Shape::Map);
    (0..100_000).for_each(|cell| map.put_cell(1, cell, b"value"));
    (0..100_000).for_each(|cell| map.remove_cell(1, cell));
    store.flush();
    assert!(map.is_empty(1));
    assert_eq!(store.cost("file_reads", || assert!((0..100).all(|_| map.is_empty(1)))), 0);
}

#[test]
fn a_map_and_a_list_larger_than_memory_read_append_checkpoint_and_clear() {
    let rig = Rig::new(2 * MIB);
    let store = rig.open();
    let (map, list) = (store.declare("m", Shape::Map), store.declare("l", Shape::List));
    let cells = 100_000;
    for n in 0..cells {
        map.put_cell(1, n * 7_919 % cells, &noise(n * 7_919 % cells, 100));
        list.append(1, &noise(n, 100));
        assert!(rig.memory_used() <= 2 * MIB);
        if n % 2_000 == 0 {
            store.settle();
        }
    }
    let saved = store.checkpoint(1);
    drop(store);
    let store = rig.restore(ALL, &[&saved]);
    let (map, list) = (store.declare("m", Shape::Map), store.declare("l", Shape::List));
    list.append(1, &noise(cells, 100));
    map.put_cell(1, cells, &noise(cells, 100));
    assert!(map.first_keys(1, usize::MAX).into_iter().eq(0..=cells));
    for state in [map, list] {
        let mut cursor = state.cells(1);
        for n in 0..=cells {
            assert_eq!(cursor.next().unwrap().unwrap().value, noise(n, 100));
        }
        assert!(cursor.next().unwrap().is_none() && rig.memory_used() <= 2 * MIB * 11 / 10);
        state.clear(1);
        assert!(state.is_empty(1));
    }
}

#[test]
fn small_elements_of_one_call_share_cells_and_keep_their_bounds() {
    for separation in ["never", "always"] {
        let rig = Rig::new(MIB).with("separation", separation);
        let first = rig.open();
        let length = |n| if n % 1_000 == 7 { 600 } else { n as usize % 9 };
        let elements: Vec<_> = (0..10_000).map(|n| noise(n, length(n))).collect();
        let list = first.declare("l", Shape::List);
        list.at(1, |store, row| store.append(row, elements.iter().map(Vec::as_slice))).unwrap();

        let store = rig.restore(ALL, &[&first.checkpoint(1)]);
        let (list, mut out) = (store.declare("l", Shape::List), Vec::new());
        assert!(values(list.cells(1)) == elements);
        let all = ScanLimit { cells: usize::MAX, bytes: usize::MAX };
        let scanned = list.at(1, |store, row| store.scan(row, None, all, Parts::Values, &mut out));
        assert!(scanned.unwrap().cells < 200);
        let rest = &mut &out[..];
        assert!(elements.iter().all(|element| take_field(rest) == *element) && rest.is_empty());
    }
}

#[test]
fn a_value_and_a_key_larger_than_the_budget_survive_a_restore() {
    let rig = Rig::new(MIB);
    let (key, value) = (noise(1, MAX_KEY_BYTES), noise(2, 5 * MIB));
    let first = rig.open();
    let state = first.declare("m", Shape::Map).id;
    first.put_cell(Row { state, key_group: 0, key: &key }, &key, &value).unwrap();

    let store = rig.restore(ALL, &[&first.checkpoint(1)]);
    let (state, mut out) = (store.declare("m", Shape::Map).id, Vec::new());
    assert!(store.get_cell(Row { state, key_group: 0, key: &key }, &key, &mut out).unwrap());
    assert!(out == value);
}

#[test]
fn input_past_a_limit_is_refused_by_name_and_changes_nothing() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    let declare = |name, shape| store.declare(name, shape);
    let (value, map) = (declare("big value", Shape::Value), declare("big map", Shape::Map));
    let (list, timers) = (declare("big list", Shape::List), declare("big timers", Shape::Timers));
    value.put(1, b"kept");
    list.append(1, b"kept");
    // Zeroed pages cost nothing until they are written.
    let huge = vec![0; MAX_VALUE_BYTES + 1];
    let key = &huge[..=MAX_KEY_BYTES];
    for (name, refusal) in [
        ("big value", value.at(1, |store, row| store.put(row, &huge))),
        ("big value", value.at(1, |store, row| store.put(Row { key, ..row }, b""))),
        ("big map", map.at(1, |store, row| store.put_cell(row, key, b""))),
        ("big map", map.at(1, |store, row| store.put_cell(row, b"", &huge))),
        ("big list", list.at(1, |store, row| store.append(row, [&b"fits"[..], &huge]))),
        ("big list", list.at(1, |store, row| store.replace(row, [&b"fits"[..], &huge]))),
        ("big timers", timers.at(1, |store, row| store.add_timer(Row { key, ..row }).map(drop))),
    ] {
        assert!(matches!(&refusal, Err(Error::Limit(text)) if text.contains(name)), "{refusal:?}");
    }
    assert_eq!(value.get(1).unwrap(), b"kept");
    assert_eq!(values(list.cells(1)), [b"kept"]);
    assert!(map.is_empty(1) && timers.fire().is_none());
}

#[test]
fn a_call_that_does_not_fit_its_state_or_store_is_refused() {
    let rig = Rig::new(MIB);
    let store = rig.open_range(LOW);
    let (value, map) = (store.declare("v", Shape::Value), store.declare("m", Shape::Map));
    let unknown = thalweg_engine::StateId(9);
    for refusal in [
        store.state("v", Shape::List).map(drop),
        value.at(100, |store, row| store.put(row, b"foreign key group")),
        value.at(1, |store, row| store.put_cell(row, b"cell", b"")),
        value.at(1, |store, row| store.add_timer(row).map(drop)),
        value.at(1, |store, row| store.put(Row { state: unknown, ..row }, b"")),
        map.at(1, |store, row| store.put(row, b"")),
    ] {
        assert!(matches!(refusal, Err(Error::Invalid(_))), "{refusal:?}");
    }
    assert_eq!(store.checkpoint(1).bytes, 0);
}
