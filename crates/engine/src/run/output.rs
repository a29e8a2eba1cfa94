//! The files that one flush or compaction writes: one for all its runs, and one for its blobs.

use super::writer::{Layout, RunWriter};
use super::{Resident, Run, RunInfo};
use crate::files::{DataFile, FileId, FileWriter, Files, Tier};
use crate::{Geometry, Result};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The blob files that a run uses, with its bytes in each. The output's own has no `DataFile` yet.
pub(super) type BlobUse = BTreeMap<FileId, (Option<Arc<DataFile>>, u64)>;

/// A run whose file is not finished yet.
pub(super) struct Written {
    pub info: RunInfo,
    pub outline: Box<[u8]>,
    pub resident: Resident,
    pub blobs: BlobUse,
}

pub(crate) struct Output {
    pub(super) files: Arc<Files>,
    pub(super) geometry: Geometry,
    /// Summaries stay in memory while all filters of the budget take less than this.
    pub(super) filter_limit_bytes: usize,
    tier: Tier,
    runs: Option<FileWriter>,
    blobs: Option<FileWriter>,
    pub(super) written: Vec<Option<Written>>,
}

/// Creates the file on first use, so that an output with nothing to write makes none.
fn open<'a>(
    slot: &'a mut Option<FileWriter>,
    files: &Arc<Files>,
    tier: Tier,
) -> Result<&'a mut FileWriter> {
    match slot {
        Some(writer) => Ok(writer),
        None => Ok(slot.insert(FileWriter::create(files, tier)?)),
    }
}

impl Output {
    pub fn new(
        files: &Arc<Files>,
        tier: Tier,
        geometry: Geometry,
        filter_limit_bytes: usize,
    ) -> Self {
        let files = files.clone();
        Self {
            files,
            geometry,
            filter_limit_bytes,
            tier,
            runs: None,
            blobs: None,
            written: Vec::new(),
        }
    }

    pub fn start_run(&mut self, layout: Layout) -> RunWriter<'_> {
        RunWriter::new(self, layout)
    }

    pub(super) fn run_file(&mut self) -> Result<&mut FileWriter> {
        open(&mut self.runs, &self.files, self.tier)
    }

    pub(super) fn blob_file(&mut self) -> Result<&mut FileWriter> {
        open(&mut self.blobs, &self.files, self.tier)
    }

    pub fn bytes(&self) -> u64 {
        self.runs.iter().chain(&self.blobs).map(FileWriter::offset).sum()
    }

    /// One item for each finished run, in order; `None` for one that was empty.
    pub fn finish(self) -> Result<Vec<Option<Arc<Run>>>> {
        let blob_file = self.blobs.map(FileWriter::finish).transpose()?;
        let run_file = self.runs.map(FileWriter::finish).transpose()?;
        self.files.counters.blob_bytes.add(blob_file.as_ref().map_or(0, |file| file.info.len));
        let open = |written: Written| {
            let blobs = written.blobs.into_values().map(|(file, bytes)| {
                (file.or(blob_file.clone()).expect("a new blob was written to a file"), bytes)
            });
            let file = run_file.clone().expect("a run was written to a file");
            let resident = written.resident;
            let run = Run { resident, ..Run::new(file, written.info, blobs.collect()) };
            run.set_outline(written.outline);
            Arc::new(run)
        };
        Ok(self.written.into_iter().map(|written| written.map(open)).collect())
    }
}
