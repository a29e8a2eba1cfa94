//! The asynchronous part of one task's checkpoint, cut into steps.

use std::path::PathBuf;
use std::sync::Arc;

use fastrand::Rng;
use thalweg_engine::{Detail, Disk, PlannedFile, Result, Sharing, Snapshot, StateId, Upload};

use super::coordinator::{Handle, Kind};
use super::tally::{Event, Tally};
use crate::fakes::disk::MemoryDisk;
use crate::fakes::remote::{Connection, ObjectStore};
use crate::model::calendar::Calendar;
use crate::model::reading::{Reading, Subject};
use crate::model::task::Task;
use crate::model::workload::pick;

pub struct Uploader {
    pub handle: Handle,
    pub snapshot: Snapshot,
    kind: Kind,
    remote: Arc<Connection>,
    states: Vec<(usize, StateId)>,
    since: i64,
    stage: Stage,
}

#[expect(clippy::large_enum_variant, reason = "there are only a few at a time")]
enum Stage {
    Frozen,
    Copying(Vec<PlannedFile>, Option<(Upload, Vec<u8>)>),
    Streaming(Vec<Reading>),
    Finished,
}

pub struct Surroundings<'a> {
    pub disk: &'a MemoryDisk,
    pub storage: &'a ObjectStore,
    pub calendar: &'a Calendar,
    pub rng: &'a mut Rng,
    pub tally: &'a mut Tally,
}

impl Uploader {
    /// The synchronous part.
    pub fn start(
        task: &Task,
        remote: Arc<Connection>,
        (id, kind): (i64, Kind),
        local_folder: Option<PathBuf>,
        now: i64,
    ) -> Result<Self> {
        let snapshot = match kind {
            Kind::Incremental => task.store.snapshot(id, Sharing::Incremental),
            Kind::Full | Kind::Exclusive => task.store.snapshot(id, Sharing::Full),
            Kind::NativeSavepoint => task.store.snapshot(id, Sharing::None),
            Kind::CanonicalSavepoint => task.store.snapshot(-1, Sharing::None),
        }?;
        Ok(Self {
            handle: Handle {
                key_groups: task.key_groups,
                manifest: Vec::new(),
                files: Vec::new(),
                uploads: Vec::new(),
                local_folder,
                contents: task.contents.clone(),
            },
            snapshot,
            kind,
            remote,
            states: task.registered(),
            since: now,
            stage: Stage::Frozen,
        })
    }

    pub fn is_unplanned(&self) -> bool {
        matches!(self.stage, Stage::Frozen)
    }

    /// Returns true once the task may acknowledge.
    pub fn step(&mut self, around: &mut Surroundings) -> Result<bool> {
        match &mut self.stage {
            Stage::Frozen if self.kind == Kind::CanonicalSavepoint => self.open_cursors()?,
            Stage::Frozen => {
                let plan = self.snapshot.plan()?;
                self.handle.manifest = plan.manifest;
                self.stage = Stage::Copying(plan.files, None);
                self.link_files(around);
            }
            Stage::Copying(files, _) if !files.is_empty() => self.copy(around)?,
            Stage::Streaming(readings) if !readings.is_empty() => {
                let turn = around.rng.usize(..readings.len());
                if readings[turn].advance(around.rng, around.calendar)? {
                    readings.swap_remove(turn);
                }
            }
            Stage::Copying(..) => {
                self.snapshot.finish()?;
                self.stage = Stage::Finished;
            }
            Stage::Streaming(_) | Stage::Finished => return Ok(true),
        }
        Ok(false)
    }

    fn open_cursors(&mut self) -> Result<()> {
        let view = self.snapshot.view()?;
        let readings = self.states.iter().map(|&(state, id)| {
            let subject = Subject {
                state,
                id,
                key_groups: self.handle.key_groups,
                expected: self.handle.contents.0[state].clone(),
                since: self.since,
            };
            Reading::new(&view, subject, Detail::Cells)
        });
        self.stage = Stage::Streaming(readings.collect());
        Ok(())
    }

    /// A copy for local recovery is a bonus: without it the checkpoint goes on.
    fn link_files(&mut self, around: &mut Surroundings) {
        let (Some(folder), Stage::Copying(files, _)) = (&self.handle.local_folder, &self.stage)
        else {
            return;
        };
        around.disk.create_folder(folder).unwrap();
        let mut links = files.iter().map(|file| self.snapshot.link(file.id, folder));
        if !links.all(|linked| matches!(linked, Ok(true))) {
            around.disk.state().remove_tree(folder);
            self.handle.local_folder = None;
        } else if around.disk.state().refuses_links {
            around.tally.add(Event::LinkedByCopying, files.len() as u64);
        }
    }

    fn copy(&mut self, around: &mut Surroundings) -> Result<()> {
        let Stage::Copying(files, transfer) = &mut self.stage else { unreachable!() };
        let file = files.last().unwrap();
        let object = if let Some(copy) = file.reuse {
            assert_eq!(self.kind, Kind::Incremental, "{} is reused", file.id);
            around.tally.note(Event::PlaceholderSent);
            let object = self.remote.object(copy);
            object.expect("a plan reuses a token that the engine has released")
        } else {
            let Some((upload, bytes)) = transfer else {
                *transfer = Some((self.snapshot.upload(file.id)?, Vec::new()));
                return Ok(());
            };
            let mut buffer = vec![0; pick(around.rng, &[333, 8_192, 32_768])];
            let length = upload.read(&mut buffer)?;
            if length > 0 {
                bytes.extend_from_slice(&buffer[..length]);
                return Ok(());
            }
            assert_eq!(bytes.len() as u64, file.bytes, "the length of {}", file.id);
            let object = around.storage.state().put(transfer.take().unwrap().1);
            self.handle.uploads.push(object);
            if self.kind.shares_files() {
                self.snapshot.uploaded(file.id, self.remote.lend(object));
            }
            object
        };
        self.handle.files.push((file.id, object));
        files.pop();
        Ok(())
    }
}
