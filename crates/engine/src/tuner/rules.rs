//! The tuner's decisions, each a pure function of counters. Every rule leaves a setting at a
//! different figure than the one at which it chose it, so that a load near the edge cannot make it swing.

use crate::budget::Shares;
use crate::counters::StateFigures;
use crate::{Compression, Options, Separation, TunerMode};
use std::fmt::{self, Display, Formatter};

const DEFAULT_THRESHOLD_BYTES: usize = 200;
/// A pointer costs about 40 bytes, so unless the user says otherwise, smaller values stay in place.
const CLEARLY_LARGE_BYTES: u64 = 512;
const DEAD_SHARE: f64 = 0.5;
const BURST_DEAD_SHARE: f64 = 0.8;
/// What reads cost, in the bytes that can be merged and uploaded in the same time.
const BYTES_MERGED_PER_FILTER_PROBE: u64 = 12;
const BYTES_MERGED_PER_FILE_READ: u64 = 1500;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StateTuning {
    pub fan_in: usize,
    pub dead_share: f64,
    pub compression: Compression,
    pub separate_from_bytes: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MemoryTuning {
    pub shares: Shares,
    pub limit_bytes: usize,
}

impl Display for StateTuning {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let compressed = match self.compression {
            Compression::None => "no",
            Compression::Compacted => "compacted",
            Compression::All => "all",
        };
        let (fan_in, dead) = (self.fan_in, self.dead_share * 100.0);
        write!(
            formatter,
            "merge at {fan_in} runs or {dead:.0}% dead, compress {compressed} runs, "
        )?;
        match self.separate_from_bytes {
            Some(bytes) => write!(formatter, "separate values from {bytes} bytes"),
            None => write!(formatter, "separate no values"),
        }
    }
}

impl Display for MemoryTuning {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let Shares { mutable_bytes, filter_bytes } = self.shares;
        write!(
            formatter,
            "{} KiB for changes, {} KiB for filters",
            mutable_bytes >> 10,
            filter_bytes >> 10
        )
    }
}

/// Whether a figure is low, given whether it was before.
fn is_low(figure: f64, was_low: bool, enter: f64, leave: f64) -> bool {
    figure < if was_low { leave } else { enter }
}

fn ratio(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl StateTuning {
    pub fn initial(options: &Options) -> Self {
        let threshold = options.separation_threshold_bytes.unwrap_or(DEFAULT_THRESHOLD_BYTES);
        Self {
            fan_in: options.geometry.fan_in,
            dead_share: DEAD_SHARE,
            compression: options.compression.unwrap_or(Compression::Compacted),
            separate_from_bytes: (options.separation == Separation::Always).then_some(threshold),
        }
    }

    /// The settings for a state that saw `window`.
    pub fn next(
        self,
        options: &Options,
        window: &StateFigures,
        is_join_side: bool,
        is_burst: bool,
    ) -> Self {
        let (usual, is_forceful) = (options.geometry.fan_in, options.tuner == TunerMode::Forceful);
        let reads_per_write = ratio(window.file_reads, window.writes);
        // Merging pays by the file reads that it saves, and by the filters that need no asking.
        let is_unread = is_low(reads_per_write, self.fan_in > usual, 0.02, 0.1);
        let probes_per_kib =
            1024.0 * ratio(window.probes, window.written_bytes + window.written_key_bytes);
        let fan_in =
            if is_burst || is_unread && is_low(probes_per_kib, self.fan_in > 2 * usual, 1.0, 2.0) {
                4 * usual
            } else if is_unread {
                2 * usual
            } else if is_low(reads_per_write, self.fan_in >= usual, 2.0, 4.0) {
                usual
            } else {
                (usual / 2).max(2)
            };
        // Inflating a block costs as much as reading it.
        let is_seldom_read =
            is_low(reads_per_write, self.compression != Compression::None, 0.02, 0.1);
        let compression = match options.compression.filter(|_| !is_forceful) {
            Some(pinned) => pinned,
            None if is_seldom_read && !is_burst => Compression::All,
            None => Compression::None,
        };
        Self {
            fan_in,
            dead_share: if is_burst { BURST_DEAD_SHARE } else { DEAD_SHARE },
            compression,
            separate_from_bytes: self.next_separation(options, window, is_join_side),
        }
    }

    /// `wanted`, but with a lower fan-in only once the reads `since` it was first wanted have lost
    /// about half as much to the many runs as merging them costs. So a cache that warms up, which
    /// soon stops reading, rewrites nothing.
    pub fn toward(self, wanted: Self, since: &StateFigures, run_bytes: u64) -> Self {
        let misses = since.reads.saturating_sub(since.hits);
        let lost = since.filter_skips * BYTES_MERGED_PER_FILTER_PROBE
            + since.file_reads.saturating_sub(misses) * BYTES_MERGED_PER_FILE_READ;
        let least_fan_in = if 2 * lost >= run_bytes { 0 } else { self.fan_in };
        Self { fan_in: wanted.fan_in.max(least_fan_in), ..wanted }
    }

    fn next_separation(
        self,
        options: &Options,
        window: &StateFigures,
        is_join_side: bool,
    ) -> Option<usize> {
        let is_forceful = options.tuner == TunerMode::Forceful;
        let pinned = options.separation_threshold_bytes.filter(|_| !is_forceful);
        let mode = if is_forceful { Separation::Auto } else { options.separation };
        if mode == Separation::Never || window.written_bytes == 0 {
            return self.separate_from_bytes;
        }
        let (mean, was_on) =
            (window.written_bytes / window.writes.max(1), self.separate_from_bytes.is_some());
        let large = pinned.map_or(
            if is_join_side { 2 * DEFAULT_THRESHOLD_BYTES as u64 } else { CLEARLY_LARGE_BYTES },
            |it| it as u64,
        );
        let is_large = mean >= if was_on { large / 2 } else { large };
        let is_seldom_read =
            is_low(ratio(window.loaded_bytes, window.written_bytes), was_on, 0.3, 0.8);
        // A quarter of the mean takes in nearly all the bytes, and leaves the small values one read away.
        let fitting = (mean as usize / 4).clamp(DEFAULT_THRESHOLD_BYTES, 1000);
        let kept = self
            .separate_from_bytes
            .filter(|current| (fitting / 2..=fitting * 2).contains(current));
        (mode == Separation::Always || is_large && is_seldom_read)
            .then(|| pinned.or(kept).unwrap_or(fitting))
    }
}

impl MemoryTuning {
    pub fn initial(options: &Options, limit_bytes: usize) -> Self {
        let mutable_bytes =
            options.write_buffer_bytes.map_or(limit_bytes / 3, |bytes| bytes.min(limit_bytes) / 2);
        Self { shares: Shares { mutable_bytes, filter_bytes: limit_bytes / 4 }, limit_bytes }
    }

    /// The split of memory for a store whose states together saw `window`.
    pub fn next(
        self,
        options: &Options,
        window: &StateFigures,
        wanted_filter_bytes: usize,
    ) -> Self {
        let (limit, file_reads) =
            (self.limit_bytes, ratio(window.file_reads, window.reads + window.writes));
        // Where rows do not fit anyway, a byte of filter saves more reads than a byte of rows.
        let has_more_filters = self.shares.filter_bytes > limit / 4;
        let needs_filters = wanted_filter_bytes
            > if has_more_filters { limit / 5 } else { limit / 4 }
            && (has_more_filters || file_reads > 0.05);
        let mutable_bytes =
            if options.write_buffer_bytes.is_some() && options.tuner != TunerMode::Forceful {
                self.shares.mutable_bytes
            } else if needs_filters {
                limit / 5
            } else {
                limit / 3
            };
        let filter_bytes = if needs_filters { limit / 2 } else { limit / 4 };
        Self { shares: Shares { mutable_bytes, filter_bytes }, ..self }
    }
}
