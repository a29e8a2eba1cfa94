//! A job under every fault, against a model. One seed gives one history.
//!
//! `THALWEG_SEEDS=17` or `THALWEG_SEEDS=0..500` chooses the seeds of any test here, and
//! `THALWEG_TRACE=1` prints each step.

macro_rules! trace {
    ($($text:tt)*) => {
        if *$crate::simulation::TRACING {
            eprintln!($($text)*);
        }
    };
}

mod checkpoints;
mod cluster;
mod coordinator;
mod faults;
mod restart;
mod tally;
mod upload;
mod verification;

use std::sync::LazyLock;

use self::cluster::simulate;
use self::tally::Tally;
use crate::seeds::for_each_seed;

static TRACING: LazyLock<bool> = LazyLock::new(|| std::env::var_os("THALWEG_TRACE").is_some());

const STEPS: usize = 2_000;

/// Fewer seeds than this need not reach everything.
const SEEDS_FOR_COVERAGE: u64 = 300;

fn run(seeds: u64) {
    let mut total = Tally::new();
    let ran = for_each_seed(seeds, |seed| total.merge(simulate(seed, STEPS, 0)));
    let lines = total.lines();
    for (name, times) in &lines {
        println!("{times:>14} {name}");
    }
    let missed: Vec<_> = lines.iter().filter(|line| line.1 == 0).collect();
    assert!(ran < SEEDS_FOR_COVERAGE || missed.is_empty(), "never reached: {missed:?}");
}

#[test]
fn a_job_survives_every_fault() {
    run(400);
}

#[test]
#[ignore = "soak"]
fn a_job_survives_ten_thousand_histories() {
    run(10_000);
}

#[test]
fn a_job_survives_every_fault_while_workers_race_it() {
    for_each_seed(60, |seed| drop(simulate(seed, STEPS, 2)));
}

#[test]
fn a_seed_replays_exactly() {
    for_each_seed(10, |seed| {
        assert_eq!(simulate(seed, STEPS, 0), simulate(seed, STEPS, 0));
    });
}
