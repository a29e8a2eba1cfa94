//! Chooses what to compact. It is size-tiered within shards, and also acts on dead weight alone.

use super::{Compaction, Reason, Task, sampler};
use crate::files::FileId;
use crate::row::{Expiry, KeyGroups, Shape};
use crate::version::{Slice, Version};
use crate::{Geometry, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Runs within this factor of each other are of one tier.
const TIER_RATIO: u64 = 3;
/// Shards differ in when they merge most of themselves, so that no checkpoint uploads them all.
const STAGGER: usize = 4;
/// Under a TTL, only runs within this part of it are merged, or files would seldom expire whole.
const TTL_PARTS: i64 = 4;
const SAMPLING_MILLIS: i64 = 2_000;
const REMOTE_SAMPLING_MILLIS: i64 = 20_000;
const IDLE_DEAD_SHARE: f64 = 0.1;
const SPARSE_SHARE: f64 = 0.45;
/// For a file that holds key groups of another store.
const FOREIGN_SPARSE_SHARE: f64 = 0.85;

/// How one state is compacted.
#[derive(Clone, Copy)]
pub(crate) struct Policy {
    pub expiry: Expiry,
    /// How long its cells live, by TTL or lifetime.
    pub life_millis: Option<i64>,
    pub fan_in: usize,
    /// A shard with this much dead weight is rewritten.
    pub dead_share: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Circumstances {
    pub geometry: Geometry,
    pub now: i64,
    /// No write came for a while, so space is worth more than work.
    pub is_idle: bool,
    /// A lazy restore is under way, so only what reads need is done.
    pub is_restoring: bool,
}

/// What a shard was like when it was last sampled.
struct Survey {
    at: i64,
    bytes: u64,
    removals: u64,
    fired: crate::timer::Position,
    was_idle: bool,
}

pub(crate) struct Picker {
    surveys: BTreeMap<(usize, KeyGroups), Survey>,
    random: fastrand::Rng,
}

struct Shard {
    state: usize,
    number: usize,
    key_groups: KeyGroups,
    /// Clipped, oldest first.
    slices: Vec<Slice>,
    sizes: Vec<u64>,
}

impl Shard {
    fn task(&self, inputs: Range<usize>, reason: Reason) -> Task {
        let (state, shard, includes_oldest) = (self.state, self.key_groups, inputs.start == 0);
        Task { state, shard, inputs: self.slices[inputs].to_vec(), includes_oldest, reason }
    }

    /// The oldest slices of which nothing is alive.
    fn expired(&self, expiry: Expiry) -> Option<Range<usize>> {
        let is_dead = |slice: &&Slice| {
            let (access, expires) = (&slice.run.info.access, &slice.run.info.expiry);
            access.is_empty()
                || expiry.covers_times(*access.end(), *expires.end())
                || expiry.shape == Shape::Timers && *access.end() < slice.fired_before.time()
        };
        Some(0..self.slices.iter().take_while(is_dead).count()).filter(|dead| !dead.is_empty())
    }

    /// The newest stretch of enough runs of one tier.
    fn tier(&self, policy: &Policy, geometry: &Geometry) -> Option<Range<usize>> {
        let (count, total) = (self.slices.len(), self.sizes.iter().sum::<u64>());
        let tiny = geometry.shard_bytes / 512;
        let written = |index: usize| {
            let info = &self.slices[index].run.info;
            *if policy.expiry.ttl_millis.is_some() { info.access.end() } else { info.expiry.end() }
        };
        for newest in (0..count).rev() {
            let (mut oldest, mut largest) = (newest, self.sizes[newest].max(tiny));
            let is_near = |index: usize| {
                let age = written(newest).saturating_sub(written(index));
                policy.life_millis.is_none_or(|life| age <= life / TTL_PARTS)
                    || self.sizes[index] <= tiny
            };
            while oldest > 0
                && self.sizes[oldest - 1] <= TIER_RATIO * largest
                && is_near(oldest - 1)
            {
                oldest -= 1;
                largest = largest.max(self.sizes[oldest]);
            }
            let is_major = self.sizes[oldest..=newest].iter().sum::<u64>() > total / 2;
            if newest + 1 - oldest
                >= policy.fan_in + if is_major { self.number % STAGGER } else { 0 }
            {
                return Some(oldest..newest + 1);
            }
        }
        // Whatever their sizes and ages, there must not be too many: merge the cheapest stretch.
        let cost = |start: &usize| self.sizes[*start..][..policy.fan_in].iter().sum::<u64>();
        let is_deep = count >= (3 * policy.fan_in).min(policy.fan_in + 24);
        let start = is_deep.then(|| (0..=count - policy.fan_in).min_by_key(cost))??;
        Some(start..start + policy.fan_in)
    }

    fn sparse(&self, files: &BTreeSet<FileId>) -> Option<Range<usize>> {
        let uses = |slice: &Slice| slice.file_use().any(|(file, _)| files.contains(&file.info.id));
        let first = self.slices.iter().position(uses)?;
        Some(first..first + self.slices[first..].iter().take_while(|slice| uses(slice)).count())
    }
}

fn shards(version: &Version, state: usize, geometry: &Geometry) -> Vec<Shard> {
    let slices = &version.states[state].runs.slices;
    // Blobs count, or a merged run would tie blob files of many key groups to any one of them.
    let bytes = slices.iter().map(Slice::bytes_with_blobs).fold(0, u64::saturating_add);
    let shard = |(number, key_groups)| {
        let slices: Vec<Slice> = slices.iter().filter_map(|slice| slice.clip(key_groups)).collect();
        let sizes = slices.iter().map(Slice::bytes).collect();
        Shard { state, number, key_groups, slices, sizes }
    };
    version
        .key_groups
        .split(bytes / geometry.shard_bytes)
        .enumerate()
        .map(shard)
        .filter(|shard| !shard.slices.is_empty())
        .collect()
}

/// Files of which too little is in use.
fn sparse_files(version: &Version) -> BTreeSet<FileId> {
    let is_foreign = |slice: &&Slice| {
        let stored = slice.stored_key_groups();
        stored.intersect(version.key_groups) != Some(stored)
    };
    let foreign = version.slices().filter(is_foreign).flat_map(Slice::file_use);
    let foreign: BTreeSet<FileId> = foreign.map(|(file, _)| file.info.id).collect();
    let files = version.files().into_iter().filter(|(id, (file, used))| {
        let share = if foreign.contains(id) { FOREIGN_SPARSE_SHARE } else { SPARSE_SHARE };
        (*used as f64) < file.info.len as f64 * share
    });
    files.map(|(id, _)| id).collect()
}

impl Picker {
    pub fn new(seed: u64) -> Self {
        Self { surveys: BTreeMap::new(), random: fastrand::Rng::with_seed(seed) }
    }

    /// The most urgent tasks, up to about a shard's worth of bytes.
    pub fn pick(
        &mut self,
        version: &Version,
        policies: &[Policy],
        when: Circumstances,
    ) -> Result<Compaction> {
        let sparse_files = if when.is_restoring { BTreeSet::new() } else { sparse_files(version) };
        let all =
            (0..version.states.len()).flat_map(|state| shards(version, state, &when.geometry));
        let mut shards: Vec<Shard> = all.collect();
        let keys: BTreeSet<_> =
            shards.iter().map(|shard| (shard.state, shard.key_groups)).collect();
        self.surveys.retain(|key, _| keys.contains(key));
        shards.sort_by_key(|shard| std::cmp::Reverse(shard.slices.len()));

        let (mut tasks, mut bytes) = (Vec::new(), 0);
        for shard in &shards {
            if bytes >= when.geometry.shard_bytes {
                break;
            }
            let policy = &policies[shard.state];
            let task = if let Some(inputs) = shard.expired(policy.expiry) {
                shard.task(inputs, Reason::Expired)
            } else if let Some(inputs) = shard.tier(policy, &when.geometry) {
                shard.task(inputs, Reason::Tier)
            } else if !when.is_restoring && self.has_dead_weight(shard, policy, when)? {
                shard.task(0..shard.slices.len(), Reason::DeadWeight)
            } else if let Some(inputs) = shard.sparse(&sparse_files) {
                shard.task(inputs, Reason::SparseFile)
            } else {
                continue;
            };
            bytes += if task.reason == Reason::Tier {
                task.bytes()
            } else {
                task.inputs.iter().map(Slice::bytes_with_blobs).sum()
            };
            tasks.push(task);
        }
        Ok(Compaction { tasks, sparse_files })
    }

    /// Samples the shard, unless it cannot have changed much since it last was.
    fn has_dead_weight(
        &mut self,
        shard: &Shard,
        policy: &Policy,
        when: Circumstances,
    ) -> Result<bool> {
        let infos = || shard.slices.iter().map(|slice| &slice.run.info);
        let survey = Survey {
            at: when.now,
            bytes: shard.sizes.iter().sum(),
            removals: infos().map(|info| info.removals).fold(0, u64::wrapping_add),
            fired: shard.slices[0].fired_before,
            was_idle: when.is_idle,
        };
        let has_expired = infos()
            .any(|info| policy.expiry.covers_times(*info.access.start(), *info.expiry.start()));
        let is_pristine =
            shard.slices.len() == 1 && survey.removals == 0 && survey.fired == Default::default();
        let is_local = shard.slices.iter().all(|slice| slice.run.file.is_local());
        let is_due = self.surveys.get(&(shard.state, shard.key_groups)).is_none_or(|last| {
            let pause = if is_local { SAMPLING_MILLIS } else { REMOTE_SAMPLING_MILLIS };
            let differs = (last.bytes, last.removals, last.fired, last.was_idle)
                != (survey.bytes, survey.removals, survey.fired, survey.was_idle);
            survey.bytes > last.bytes + last.bytes / 4
                || (differs || has_expired) && when.now.saturating_sub(last.at) >= pause
        });
        if !is_due || is_pristine && !has_expired {
            return Ok(false);
        }
        let staggered = policy.dead_share + 0.02 * (shard.number % STAGGER) as f64;
        // Rewriting a large shard for a little is worth it only for what the user wants gone.
        let limit = if when.is_idle && has_expired { IDLE_DEAD_SHARE } else { staggered };
        let share = sampler::dead_share(&shard.slices, policy.expiry, &mut self.random)?;
        self.surveys.insert((shard.state, shard.key_groups), survey);
        Ok(share >= limit)
    }
}
