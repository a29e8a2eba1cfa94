//! Damaged runs and manifests give an error or some answer: never a panic, a hang or a huge allocation.
//!
//! `THALWEG_SEEDS` chooses the cases. The soak tests go on for `THALWEG_FUZZ_SECONDS`, or ten minutes.

mod guard;
mod mutation;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use fastrand::Rng;
use thalweg_engine::{Archive, Detail, Error, FileId, Result, Sharing, Store};

use self::guard::Guard;
use self::mutation::{reseal, scribble, sealed_pieces, splice};
use crate::model::calendar::START_MILLIS;
use crate::model::catalog::STATES;
use crate::model::settings;
use crate::model::workload::pick;
use crate::numbered::{State, noise, stamped};
use crate::rig::{ALL, LOW, MIB, Rig, Saved, drain};
use crate::seeds::{chosen_seeds, for_each_seed_while};

const SPECIMENS: u64 = 24;
const ROWS: u64 = 6;
/// Far more entries or steps than any specimen can honestly take.
const ENDLESS: usize = 200_000;

/// A sound checkpoint of a few states, with its files and their sealed pieces.
struct Specimen {
    saved: Saved,
    states: Vec<usize>,
    files: Vec<(FileId, Vec<u8>, Vec<Range<usize>>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Runs,
    Manifests,
}

fn specimen(number: u64) -> Specimen {
    let mut rng = Rng::with_seed(number);
    let mut rig = Rig::new(8 * MIB);
    rig.options = settings::options(&mut rng);
    rig.clock.set(START_MILLIS);
    // The first store of every rig gives its files the same names.
    drop(rig.open());
    let (store, options) = (rig.open(), settings::state_options(&mut rng));
    let states = vec![number as usize % STATES.len(), rng.usize(..STATES.len())];
    for _ in 0..3 {
        for &index in &states {
            let state = store.declare_with(STATES[index].name, STATES[index].shape, options[index]);
            (0..30).for_each(|_| write(state, index, &mut rng).unwrap());
        }
        store.flush();
    }
    let saved = store.checkpoint(1);
    let file = |&(id, object)| {
        let bytes = rig.storage.state().get(object).unwrap().clone();
        let pieces = sealed_pieces(&bytes);
        (id, bytes, pieces)
    };
    Specimen { files: saved.files.iter().map(file).collect(), saved, states }
}

fn write(state: State, index: usize, rng: &mut Rng) -> Result<()> {
    use thalweg_engine::Shape::{List, Map, Timers, Value};
    let filler = if rng.bool() { vec![7; rng.usize(..250)] } else { noise(1, rng.usize(..30)) };
    let (value, cell) = (stamped(START_MILLIS, &filler), rng.u64(..20).to_be_bytes());
    let choice = (STATES[index].shape, rng.u8(..12));
    state.at(rng.u64(..ROWS) * 25, |store, row| match choice {
        (Timers, 0) => store.poll_timer(row.state).map(drop),
        (Timers, 1) => store.remove_timer(thalweg_engine::Row { key: &cell, ..row }).map(drop),
        (Timers, _) => store.add_timer(thalweg_engine::Row { key: &cell, ..row }).map(drop),
        (_, 0) => store.clear(row),
        (Value, _) => store.put(row, &value),
        (Map, 1) => store.remove_cell(row, &cell),
        (Map, _) => store.put_cell(row, &cell, &value),
        (List, count) => store.append(row, vec![&value[..]; 1 + usize::from(count % 3)]),
    })
}

/// Repeats `step` until it returns false.
fn exhaust(mut step: impl FnMut() -> Result<bool>) -> Result<()> {
    for _ in 0..ENDLESS {
        if !step()? {
            return Ok(());
        }
    }
    panic!("it never ends")
}

fn read(state: State, index: usize, row: u64, rng: &mut Rng) -> Result<()> {
    use thalweg_engine::Shape::{Map, Timers, Value};
    use thalweg_engine::{Parts, ScanLimit};
    let (out, cell) = (&mut Vec::new(), rng.u64(..20).to_be_bytes());
    let limit = ScanLimit { cells: pick(rng, &[1, usize::MAX]), bytes: usize::MAX };
    state.at(row, |store, row| match STATES[index].shape {
        Timers => exhaust(|| store.poll_timer(row.state)),
        Value => store.get(row, out).map(drop),
        Map if rng.bool() => store.get_cell(row, &cell, out).map(drop),
        _ => {
            let parts = pick(rng, &[Parts::Both, Parts::Values]);
            store.scan(row, rng.bool().then_some(&cell), limit, parts, out).map(drop)
        }
    })
}

/// Does to a damaged checkpoint all that a job and the tool would, and goes on after errors.
fn exercise(
    rig: &Rig,
    saved: &Saved,
    states: &[usize],
    rng: &mut Rng,
    note: &mut dyn FnMut(Result<()>),
) {
    let remote = rig.storage.connect(false);
    let files = saved.files.iter().map(|file| (file.0, remote.lend(file.1))).collect();
    note(Archive::open(&saved.manifest, files, remote).and_then(|archive| {
        for state in archive.states() {
            let detail = pick(rng, &[Detail::Rows, Detail::Cells]);
            let mut cursor = archive.view().cursor(state.id, archive.key_groups(), detail);
            exhaust(|| Ok(cursor.next()?.is_some()))?;
        }
        archive.files().into_iter().try_for_each(|file| drain(archive.upload(file.0)?).map(drop))
    }));

    let store = match rig.try_restore(pick(rng, &[ALL, ALL, LOW]), &[saved], rng.u8(..8) > 0) {
        Ok(store) => store,
        Err(error) => return note(Err(error)),
    };
    let options = settings::state_options(rng);
    for _ in 0..2 {
        for &index in states {
            let Ok(id) = store.state(STATES[index].name, STATES[index].shape) else { continue };
            note(store.configure(id, options[index]));
            let state = State { store: &store, id };
            for row in (0..ROWS).map(|row| row * 25) {
                note(read(state, index, row, rng).and_then(|()| write(state, index, rng)));
            }
        }
        note(
            store.snapshot(2, Sharing::Incremental).and_then(|snapshot| snapshot.plan().map(drop)),
        );
        rig.wait(pick(rng, &[0, 30_000]));
        let steps: [fn(&Store) -> Result<bool>; 2] = [Store::step_compaction, Store::step_transfer];
        steps.into_iter().for_each(|step| note(exhaust(|| step(&store))));
    }
}

fn damage(specimen: &Specimen, reader: Reader, rig: &Rig, rng: &mut Rng) -> Saved {
    let mut saved = specimen.saved.clone();
    let (repairs, victim) = (rng.u8(..8) > 0, rng.usize(..specimen.files.len()));
    for (number, (id, sound, pieces)) in specimen.files.iter().enumerate() {
        let mut bytes = sound.clone();
        if reader == Reader::Runs && number == victim {
            for _ in 0..pick(rng, &[1, 1, 2, 8]) {
                let piece = &mut bytes[rng.choice(pieces).unwrap().clone()];
                scribble(piece, rng);
                if repairs {
                    reseal(piece);
                }
            }
            let [old, new] = [sound, &bytes].map(|bytes| file_checksum(bytes));
            let place = saved.manifest.windows(old.len()).position(|bytes| bytes == old);
            saved.manifest[place.unwrap()..][..new.len()].copy_from_slice(&new);
            if !repairs && rng.bool() {
                bytes.truncate(rng.usize(..bytes.len()));
            }
        }
        saved.files[number] = (*id, rig.storage.state().put(bytes));
    }
    if reader == Reader::Manifests {
        (0..pick(rng, &[1, 1, 2, 6])).for_each(|_| splice(&mut saved.manifest, rng));
    }
    if repairs {
        reseal(&mut saved.manifest);
    }
    saved
}

fn file_checksum(bytes: &[u8]) -> [u8; 8] {
    xxhash_rust::xxh3::xxh3_64(bytes).to_le_bytes()
}

fn fuzz(reader: Reader, cases: u64, goes_on: impl Fn() -> bool) {
    let specimens: Vec<_> = (0..SPECIMENS).map(specimen).collect();
    let (guard, mut outcomes) = (Guard::start(), BTreeMap::<_, u64>::new());
    let ran = for_each_seed_while(chosen_seeds(cases), goes_on, |seed| {
        guard.watch(seed);
        let (specimen, mut rng) = (&specimens[(seed % SPECIMENS) as usize], Rng::with_seed(seed));
        let mut rig = Rig::new(MIB);
        rig.options = settings::options(&mut rng);
        rig.clock.set(START_MILLIS);
        let saved = damage(specimen, reader, &rig, &mut rng);
        let mut outcome = "accepted";
        exercise(&rig, &saved, &specimen.states, &mut rng, &mut |result| match result {
            Err(Error::Internal(panic)) => panic!("{panic}"),
            Err(Error::Corrupt { detail, .. }) if outcome == "accepted" => {
                let by_checksum = detail.contains("checksum");
                outcome = if by_checksum { "refused by a checksum" } else { "refused by a parser" };
            }
            _ => {}
        });
        *outcomes.entry(outcome).or_default() += 1;
    });
    println!("{outcomes:?}");
    assert!(ran < 1_000 || outcomes.len() == 3);
}

fn soak(reader: Reader) {
    let seconds = std::env::var("THALWEG_FUZZ_SECONDS").map_or(600, |text| text.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(seconds);
    fuzz(reader, u64::MAX, || Instant::now() < end);
}

#[test]
fn damaged_runs_do_no_harm() {
    fuzz(Reader::Runs, 1_500, || true);
}

#[test]
fn damaged_manifests_do_no_harm() {
    fuzz(Reader::Manifests, 1_500, || true);
}

#[test]
#[ignore = "soak"]
fn ten_minutes_of_damaged_runs_do_no_harm() {
    soak(Reader::Runs);
}

#[test]
#[ignore = "soak"]
fn ten_minutes_of_damaged_manifests_do_no_harm() {
    soak(Reader::Manifests);
}
