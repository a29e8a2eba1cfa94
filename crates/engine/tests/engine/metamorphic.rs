//! No setting changes a result: one history, run under many, gives the same answers.

use std::hash::Hasher;

use fastrand::Rng;
use thalweg_engine::{Options, StateOptions};

use crate::model::calendar::Calendar;
use crate::model::catalog::STATE_COUNT;
use crate::model::contents::Contents;
use crate::model::settings;
use crate::model::task::Task;
use crate::model::workload::Workload;
use crate::rig::{ALL, MIB, Rig};
use crate::seeds::for_each_seed;

const PHASES: i64 = 3;
const OPERATIONS_PER_PHASE: usize = 1_000;

/// The digest of every answer. `history` alone decides what is asked; `weather` decides the rest.
fn answers(history: u64, weather: Option<u64>) -> Vec<u64> {
    let mut rng = Rng::with_seed(weather.unwrap_or(0));
    let mut workload = Workload::new(history, ALL);
    let ageing = settings::state_options(&mut workload.rng);
    let calendar = Calendar::new();
    let mut rig = Rig::new(64 * MIB);
    rig.clock = calendar.clock.clone();
    let (mut saved, mut contents, mut digests) = (None, Contents::default(), Vec::new());
    for phase in 0..PHASES {
        (rig.options, rig.budget) = match weather {
            Some(_) => (settings::options(&mut rng), settings::budget(&mut rng)),
            None => (Options::default(), rig.budget.clone()),
        };
        let hints = settings::state_options(&mut rng);
        let options: [_; STATE_COUNT] = std::array::from_fn(|state| StateOptions {
            keep_whole_maps: hints[state].keep_whole_maps,
            join_side: hints[state].join_side,
            ..ageing[state]
        });
        let store = match &saved {
            Some(saved) => rig.try_restore(ALL, &[saved], rng.bool()).unwrap(),
            None => rig.open(),
        };
        let mut task = Task::new(store.store.clone(), ALL, contents, calendar.clone(), options);
        for _ in 0..OPERATIONS_PER_PHASE {
            calendar.advance(workload.rng.i64(0..10));
            task.apply(&workload.operation(), &mut workload).unwrap();
            match rng.u8(..100) {
                0..2 if weather.is_some() => store.flush(),
                2..5 if weather.is_some() => store.settle(),
                _ => {}
            }
        }
        saved = Some(store.checkpoint(phase));
        digests.push(task.digest.finish());
        contents = task.contents;
    }
    digests
}

#[test]
fn one_history_gives_one_result_under_any_settings() {
    for_each_seed(24, |history| {
        let plain = answers(history, None);
        for weather in (1..=6).map(|n| history * 10 + n) {
            assert_eq!(answers(history, Some(weather)), plain, "settings {weather}");
        }
    });
}
