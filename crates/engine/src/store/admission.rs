//! Whether a row that was read from a file is kept. While few reads of a state hit memory, only a
//! sample is kept; that is enough for the hit ratio to rise again if keeping would pay.

/// The hit ratio is judged over at least this many reads.
const WINDOW_READS: u64 = 2048;
const SAMPLE_ONE_IN: u64 = 8;

#[derive(Default)]
pub(super) struct Admission {
    /// Reads in this window that found their row in memory.
    pub hits: u64,
    loads: u64,
    all_loads: u64,
    is_sampling: bool,
}

impl Admission {
    pub fn admit(&mut self, bypass_hit_ratio: f64) -> bool {
        self.loads += 1;
        self.all_loads += 1;
        if self.hits + self.loads >= WINDOW_READS {
            self.is_sampling =
                (self.hits as f64) < bypass_hit_ratio * (self.hits + self.loads) as f64;
            (self.hits, self.loads) = (0, 0);
        }
        // Mixed, so that a job which loops over its keys does not offer the same few each time.
        !self.is_sampling || crate::row::mix(self.all_loads).is_multiple_of(SAMPLE_ONE_IN)
    }
}
