//! Estimates how much of a shard is dead by reading a few of its cells. One measure covers every
//! cause: overwritten, removed, cleared, fired and expired.

use crate::Result;
use crate::row::{Expiry, Shape};
use crate::run::{RunCursor, Target};
use crate::timer::Position;
use crate::version::Slice;

const MAX_SAMPLES: u64 = 64;
const BYTES_PER_SAMPLE: u64 = 256;

/// The dead share of `slices`, which are all of one shard, oldest first.
pub(super) fn dead_share(
    slices: &[Slice],
    expiry: Expiry,
    random: &mut fastrand::Rng,
) -> Result<f64> {
    let sizes: Vec<u64> = slices.iter().map(Slice::bytes_with_blobs).collect();
    let total: u64 = sizes.iter().sum();
    let samples = (total / BYTES_PER_SAMPLE).clamp(4, MAX_SAMPLES);
    let (mut index, mut passed, mut seen, mut dead) = (0, 0, 0, 0);
    for sample in 0..samples {
        // Evenly spaced, so that each slice gets its share of the samples.
        let point = (total as f64 * (sample as f64 + random.f64()) / samples as f64) as u64;
        while index + 1 < slices.len() && passed + sizes[index] <= point {
            passed += sizes[index];
            index += 1;
        }
        if let Some(is_dead) = sample_is_dead(&slices[index], &slices[index + 1..], expiry, random)?
        {
            seen += 1;
            dead += u32::from(is_dead);
        }
    }
    Ok(f64::from(dead) / f64::from(seen.max(1)))
}

fn sample_is_dead(
    slice: &Slice,
    newer: &[Slice],
    expiry: Expiry,
    random: &mut fastrand::Rng,
) -> Result<Option<bool>> {
    let places = slice.key_groups.places();
    let mut cursor = RunCursor::new(slice.run.clone(), *places.end(), 0);
    cursor.seek_random(*places.start(), random)?;
    if !cursor.has_cell {
        // A row with no cell is the marker of a clear.
        return Ok(cursor.has_row.then_some(true));
    }
    let ((place, row), cell) = (cursor.row(), cursor.cell());
    let has_fired =
        expiry.shape == Shape::Timers && Position::of_cell(cell.key) < slice.fired_before;
    if has_fired || cell.is_tombstone() || expiry.covers(&cell) {
        return Ok(Some(true));
    }
    for slice in newer {
        if slice.overrides(expiry.shape, &Target { place, row, cell: cell.key })? {
            return Ok(Some(true));
        }
    }
    Ok(Some(false))
}
