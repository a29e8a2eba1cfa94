//! A view keeps what it saw.

use thalweg_engine::Shape;

use crate::numbered::{count, noise, values};
use crate::rig::{MIB, Rig};

#[test]
fn a_list_being_read_survives_its_clear_and_is_released_afterwards() {
    let rig = Rig::new(MIB);
    let store = rig.open();
    let list = store.declare("list", Shape::List);
    let elements: Vec<_> = (0..20_000).map(|n| noise(n, 100)).collect();
    elements.iter().for_each(|element| list.append(1, element));

    let reading = list.cells(1);
    list.clear(1);
    store.flush();
    store.rest();

    assert!(list.is_empty(1));
    assert!(values(reading) == elements);
    store.rest();
    assert!(rig.disk.state().used_bytes < 1_000);
}

#[test]
fn listing_keys_flushes_nothing_and_ignores_later_writes() {
    let rig = Rig::new(16 * MIB);
    let store = rig.open();
    let state = store.declare("value", Shape::Value);
    for round in 0..200 {
        state.fill(round * 10..round * 10 + 20, 30);
        let rows = state.rows();
        (round * 10..round * 10 + 10).for_each(|row| state.clear(row));
        state.fill([1 << 40], 30);
        assert_eq!(count(rows), 20);
        state.clear(1 << 40);
        store.settle();
    }
    assert_eq!(store.counter("flushes"), 0);
}
