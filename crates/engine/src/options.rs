//! What a host may set. No option changes a result. `None` leaves the choice to the engine.

use crate::{Error, Result};
use std::{ops::Range, str::FromStr};

/// Which runs are compressed, where that saves enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// No run.
    None,
    /// The output of compaction.
    Compacted,
    /// Flushed runs too.
    All,
}

/// Which states keep large values apart from their keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separation {
    /// No state.
    Never,
    /// Every state.
    Always,
    /// Those whose large values are seldom read.
    Auto,
}

/// How far the tuner may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TunerMode {
    /// It does nothing.
    Disabled,
    /// It logs advice.
    Monitoring,
    /// It moves what the user did not set.
    Active,
    /// It moves that too.
    Forceful,
}

/// The sizes of inner structures. Tests shrink them so that small inputs reach every path.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// A block of a run is closed at this size.
    pub block_bytes: usize,
    /// A partition, the blocks that share an index and a filter, is closed at this size.
    pub partition_bytes: usize,
    /// A leaf in memory splits past this size.
    pub leaf_bytes: usize,
    /// A leaf in memory splits past this many cells.
    pub leaf_cells: usize,
    /// A state is compacted in shards of at least this size.
    pub shard_bytes: u64,
    /// This many runs of like size are merged.
    pub fan_in: usize,
    /// A scan that misses memory loads at least this much of the row.
    pub load_bytes: usize,
    /// The most timers that one read from disk brings back.
    pub timer_batch: usize,
}

impl Default for Geometry {
    fn default() -> Self {
        Self {
            block_bytes: 3 << 10,
            partition_bytes: 256 << 10,
            leaf_bytes: 4 << 10,
            leaf_cells: 96,
            shard_bytes: 32 << 20,
            fan_in: 8,
            load_bytes: 16 << 10,
            timer_batch: 128 << 10,
        }
    }
}

/// The settings of a store.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether point reads ask the filters before they read a file.
    pub point_filters: bool,
    /// Whether scans of maps and lists do.
    pub row_filters: bool,
    /// Whether value rows stay in memory once they are on disk.
    pub value_cache: bool,
    /// The most such rows in all stores of one budget.
    pub value_cache_rows: Option<u64>,
    /// Under this hit ratio, only a sample of the rows that a state reads is kept.
    pub bypass_hit_ratio: Option<f64>,
    /// Which runs are compressed.
    pub compression: Option<Compression>,
    /// The most memory that changed rows may hold.
    pub write_buffer_bytes: Option<usize>,
    /// Whether files may live in remote storage alone.
    pub tiering: bool,
    /// The local space to leave free.
    pub reserve_bytes: u64,
    /// The most local space for all stores of one budget.
    pub local_quota_bytes: Option<u64>,
    /// Which states keep large values apart.
    pub separation: Separation,
    /// The size from which a value is large.
    pub separation_threshold_bytes: Option<usize>,
    /// How far the tuner may go.
    pub tuner: TunerMode,
    /// Periods, in milliseconds since 1970, in which throughput comes before disk use.
    pub bursts: Vec<Range<i64>>,
    /// The sizes of inner structures.
    pub geometry: Geometry,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            point_filters: true,
            row_filters: true,
            value_cache: true,
            value_cache_rows: None,
            bypass_hit_ratio: None,
            compression: None,
            write_buffer_bytes: None,
            tiering: true,
            reserve_bytes: 2 << 30,
            local_quota_bytes: None,
            separation: Separation::Auto,
            separation_threshold_bytes: None,
            tuner: TunerMode::Active,
            bursts: Vec::new(),
            geometry: Geometry::default(),
        }
    }
}

impl Options {
    /// Sets the field called `name` from text, for hosts in other languages.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.try_set(name, value)
            .ok_or_else(|| Error::Invalid(format!("the engine has no option {name} = {value:?}")))
    }

    fn try_set(&mut self, name: &str, value: &str) -> Option<()> {
        fn parse<T: FromStr>(text: &str) -> Option<T> {
            text.parse().ok()
        }
        match (name, value) {
            ("point_filters", _) => self.point_filters = parse(value)?,
            ("row_filters", _) => self.row_filters = parse(value)?,
            ("value_cache", _) => self.value_cache = parse(value)?,
            ("value_cache_rows", _) => self.value_cache_rows = Some(parse(value)?),
            ("bypass_hit_ratio", _) => self.bypass_hit_ratio = Some(parse(value)?),
            ("compression", "none") => self.compression = Some(Compression::None),
            ("compression", "compacted") => self.compression = Some(Compression::Compacted),
            ("compression", "all") => self.compression = Some(Compression::All),
            ("write_buffer_bytes", _) => self.write_buffer_bytes = Some(parse(value)?),
            ("tiering", _) => self.tiering = parse(value)?,
            ("reserve_bytes", _) => self.reserve_bytes = parse(value)?,
            ("local_quota_bytes", _) => self.local_quota_bytes = Some(parse(value)?),
            ("separation", "never") => self.separation = Separation::Never,
            ("separation", "always") => self.separation = Separation::Always,
            ("separation", "auto") => self.separation = Separation::Auto,
            ("separation_threshold_bytes", _) => {
                self.separation_threshold_bytes = Some(parse(value)?);
            }
            ("tuner", "disabled") => self.tuner = TunerMode::Disabled,
            ("tuner", "monitoring") => self.tuner = TunerMode::Monitoring,
            ("tuner", "active") => self.tuner = TunerMode::Active,
            ("tuner", "forceful") => self.tuner = TunerMode::Forceful,
            ("bursts", _) => {
                let periods = value.split_terminator(',').map(|period| {
                    let (start, end) = period.split_once('-')?;
                    Some(parse(start)?..parse(end)?)
                });
                self.bursts = periods.collect::<Option<_>>()?;
            }
            _ => return None,
        }
        Some(())
    }
}

/// The settings of one state. They are not stored, so nothing expires by `ttl_millis` in a restored
/// state until the job has registered it.
#[derive(Clone, Copy, Debug)]
pub struct StateOptions {
    /// A cell whose value starts with a time this long ago may be removed. Reads still return it.
    pub ttl_millis: Option<i64>,
    /// New cells expire after this long, and reads then hide them.
    pub lifetime_millis: Option<i64>,
    /// Whether a map that was scanned stays in memory.
    pub keep_whole_maps: bool,
    /// Whether the state is one side of a join.
    pub join_side: bool,
}

impl Default for StateOptions {
    fn default() -> Self {
        Self { ttl_millis: None, lifetime_millis: None, keep_whole_maps: true, join_side: false }
    }
}
