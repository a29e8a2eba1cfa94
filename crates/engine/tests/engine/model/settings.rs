//! Random settings, small enough that a few thousand operations reach every path.

use std::sync::Arc;

use fastrand::Rng;
use thalweg_engine::{Budget, Compression, Geometry, Options, Separation, StateOptions, TunerMode};

use super::calendar::START_MILLIS;
use super::catalog::{Ageing, STATE_COUNT, STATES};
use super::workload::pick;

pub fn budget(rng: &mut Rng) -> Arc<Budget> {
    Budget::new(pick(rng, &[64, 256, 400, 700, 1_500, 8_000]) << 10)
}

pub fn options(rng: &mut Rng) -> Options {
    let compressions = [Compression::None, Compression::Compacted, Compression::All];
    let tuners =
        [TunerMode::Disabled, TunerMode::Monitoring, TunerMode::Active, TunerMode::Forceful];
    let burst = START_MILLIS + 1_000..START_MILLIS + 9_000;
    Options {
        point_filters: rng.u8(..4) > 0,
        row_filters: rng.u8(..4) > 0,
        value_cache: rng.u8(..4) > 0,
        value_cache_rows: pick(rng, &[None, None, Some(0), Some(10)]),
        bypass_hit_ratio: pick(rng, &[None, Some(-1.0), Some(0.99)]),
        compression: rng.bool().then(|| pick(rng, &compressions)),
        write_buffer_bytes: pick(rng, &[None, None, Some(1), Some(200_000)]),
        tiering: rng.u8(..5) > 0,
        reserve_bytes: pick(rng, &[0, 0, 10_000, 2 << 30, u64::MAX]),
        local_quota_bytes: pick(rng, &[None, None, Some(0), Some(8_000), Some(100_000)]),
        separation: pick(rng, &[Separation::Never, Separation::Always, Separation::Auto]),
        separation_threshold_bytes: pick(rng, &[None, Some(1), Some(30)]),
        tuner: pick(rng, &tuners),
        bursts: Vec::from_iter(rng.bool().then_some(burst)),
        geometry: if rng.u8(..8) == 0 { Geometry::default() } else { geometry(rng) },
    }
}

fn geometry(rng: &mut Rng) -> Geometry {
    Geometry {
        block_bytes: pick(rng, &[64, 300, 2_000]),
        partition_bytes: pick(rng, &[500, 4_000, 64_000]),
        leaf_bytes: pick(rng, &[128, 700, 4_000]),
        leaf_cells: pick(rng, &[2, 5, 32]),
        shard_bytes: pick(rng, &[1_000, 16_000, 1 << 20]),
        fan_in: pick(rng, &[2, 3, 8]),
        load_bytes: pick(rng, &[1, 300, 16_000]),
        timer_batch: pick(rng, &[1, 6, 1_000]),
    }
}

/// Times to live may be added, changed or removed across a restore.
pub fn state_options(rng: &mut Rng) -> [StateOptions; STATE_COUNT] {
    STATES.each_ref().map(|state| {
        let millis = pick(rng, &[None, Some(200), Some(3_000), Some(3_000), Some(60_000)]);
        StateOptions {
            ttl_millis: millis.filter(|_| state.ageing == Ageing::Ttl),
            lifetime_millis: millis.filter(|_| state.ageing == Ageing::Lifetime),
            keep_whole_maps: rng.u8(..4) > 0,
            join_side: rng.bool(),
        }
    })
}
