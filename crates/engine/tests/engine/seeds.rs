//! Runs a test once for each seed, and says how to replay one that fails.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

const FAILURES_WORTH_SHOWING: usize = 8;

/// Runs the first `count` seeds, or those that `THALWEG_SEEDS` names, and returns how many ran.
pub fn for_each_seed(count: u64, test: impl FnMut(u64)) -> u64 {
    for_each_seed_while(chosen_seeds(count), || true, test)
}

pub fn for_each_seed_while(
    seeds: Range<u64>,
    goes_on: impl Fn() -> bool,
    mut test: impl FnMut(u64),
) -> u64 {
    let (mut failures, mut ran) = (Vec::new(), 0);
    for seed in seeds.clone().take_while(|_| goes_on()) {
        ran += 1;
        if catch_unwind(AssertUnwindSafe(|| test(seed))).is_err() {
            eprintln!("replay this failure with THALWEG_SEEDS={seed}");
            failures.push(seed);
        }
        if failures.len() == FAILURES_WORTH_SHOWING {
            break;
        }
    }
    assert!(failures.is_empty(), "of {ran} seeds, these failed: {failures:?}");
    println!("seeds {}..{} passed", seeds.start, seeds.start + ran);
    ran
}

pub fn chosen_seeds(count: u64) -> Range<u64> {
    std::env::var("THALWEG_SEEDS").map_or(0..count, |text| parse(&text))
}

fn parse(text: &str) -> Range<u64> {
    let number = |text: &str| -> u64 {
        let parsed = text.trim().parse();
        parsed.expect("THALWEG_SEEDS is a number, or a range such as 0..500")
    };
    match text.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(text)..number(text) + 1,
    }
}
