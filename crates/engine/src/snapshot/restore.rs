//! Builds a version from the manifests of one or more subtasks, by narrowing what each slice shows.
//! Parts cover different key groups, so the order between their slices does not matter.

use super::manifest::{Manifest, StoredSlice};
use crate::files::{Copies, CopyId, DataFile, FileId, FileInfo, Files, RemoteCopy};
use crate::row::{KeyGroups, Shape, key_group_of};
use crate::run::Run;
use crate::version::{Slice, StateRuns, StateVersion, Version};
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::{path::PathBuf, sync::Arc};

/// The snapshot of one subtask.
#[derive(Clone, Debug)]
pub struct RestorePart {
    /// Its manifest.
    pub manifest: Vec<u8>,
    /// The key groups that it is restored for.
    pub key_groups: KeyGroups,
    /// Where its files are.
    pub files: Vec<(FileId, Source)>,
}

/// Where a restored file is.
#[derive(Clone, Debug)]
pub enum Source {
    /// On this machine. It is verified, and linked or copied.
    Local(PathBuf),
    /// In checkpoint storage.
    Remote {
        /// The host's token for it.
        copy: CopyId,
        /// Whether later checkpoints may list it without uploading it.
        reusable: bool,
    },
}

/// A file may be given both locally, to read, and remotely, for later checkpoints to reuse.
#[derive(Default)]
struct Origin {
    local: Option<PathBuf>,
    remote: Option<(Arc<RemoteCopy>, bool)>,
}

pub(crate) struct Restored {
    pub version: Version,
    pub reusable: Copies,
    pub expired_until: i64,
}

struct Restore<'a> {
    files: &'a Arc<Files>,
    origins: BTreeMap<FileId, Origin>,
    opened: BTreeMap<FileId, Arc<DataFile>>,
    runs: BTreeMap<(FileId, u64), Arc<Run>>,
    reusable: Copies,
}

impl Restore<'_> {
    fn file(&mut self, info: FileInfo) -> Result<Arc<DataFile>> {
        if let Some(file) = self.opened.get(&info.id) {
            return Ok(file.clone());
        }
        let origin = self.origins.remove(&info.id).unwrap_or_default();
        if let Some((copy, true)) = &origin.remote {
            self.reusable.insert(info.id, copy.clone());
        }
        let file = match (origin.local, origin.remote) {
            (Some(path), _) => DataFile::linked(self.files, info, &path)?,
            (None, Some((copy, _))) => DataFile::borrowed(self.files, info, copy),
            (None, None) => {
                return Err(Error::corrupt(
                    "the snapshot",
                    format_args!("it lacks state file {}", info.id),
                ));
            }
        };
        Ok(self.opened.entry(info.id).or_insert(file).clone())
    }

    fn slice(
        &mut self,
        stored: StoredSlice,
        files: &[FileInfo],
        shown: KeyGroups,
    ) -> Result<Option<Slice>> {
        let places = &stored.run.places;
        let held =
            KeyGroups { first: key_group_of(*places.start()), last: key_group_of(*places.end()) };
        let visible = stored.key_groups.intersect(shown).filter(|it| it.intersect(held).is_some());
        let Some(key_groups) = visible else { return Ok(None) };
        let identity = (files[stored.file].id, stored.run.start);
        if !self.runs.contains_key(&identity) {
            let blobs =
                stored.blobs.iter().map(|(number, bytes)| Ok((self.file(files[*number])?, *bytes)));
            let blobs = blobs.collect::<Result<_>>()?;
            let run = Run::new(self.file(files[stored.file])?, stored.run, blobs);
            self.runs.insert(identity, Arc::new(run));
        }
        Ok(Some(Slice {
            run: self.runs[&identity].clone(),
            key_groups,
            fired_before: stored.fired_before,
        }))
    }
}

/// Reads no remote file. With no `key_groups`, the one part is taken whole.
pub(crate) fn restore(
    files: &Arc<Files>,
    parts: Vec<RestorePart>,
    key_groups: Option<KeyGroups>,
) -> Result<Restored> {
    // First of all, so that every token is released whatever fails.
    let (mut origins, mut tokens) = (BTreeMap::<FileId, Origin>::new(), BTreeMap::new());
    for (id, source) in parts.iter().flat_map(|part| &part.files) {
        let origin = origins.entry(*id).or_default();
        match source {
            Source::Local(path) => origin.local = Some(path.clone()),
            Source::Remote { copy, reusable } => {
                let copy =
                    tokens.entry(*copy).or_insert_with(|| RemoteCopy::new(*copy, &files.remote));
                origin.remote.get_or_insert((copy.clone(), *reusable));
            }
        }
    }
    let mut restore = Restore {
        files,
        origins,
        opened: BTreeMap::new(),
        runs: BTreeMap::new(),
        reusable: Copies::new(),
    };

    let mut states: Vec<(String, Shape, Vec<Slice>)> = Vec::new();
    let mut numbers = BTreeMap::new();
    let (mut next_sequence, mut key_groups, mut covered) = (0, key_groups, Vec::<KeyGroups>::new());
    let mut expired_until = i64::MIN;
    for part in &parts {
        let manifest = Manifest::decode(&part.manifest)?;
        next_sequence = manifest.next_sequence.max(next_sequence);
        expired_until = manifest.expired_until.max(expired_until);
        let shown = key_groups.get_or_insert(manifest.key_groups).intersect(part.key_groups);
        let shown = shown.and_then(|shown| shown.intersect(manifest.key_groups));
        if let Some(twice) =
            shown.and_then(|shown| covered.iter().find_map(|it| it.intersect(shown)))
        {
            return Err(Error::Invalid(format!(
                "two restored parts both hold key group {}",
                twice.first
            )));
        }
        covered.extend(shown);
        for state in manifest.states {
            let number = *numbers.entry(state.name.clone()).or_insert(states.len());
            if number == states.len() {
                states.push((state.name, state.shape, Vec::new()));
            }
            let (name, shape, slices) = &mut states[number];
            if *shape != state.shape {
                return Err(Error::Invalid(format!(
                    "state {name:?} was stored as both {shape:?} and {:?}",
                    state.shape
                )));
            }
            for (stored, shown) in
                state.slices.into_iter().filter_map(|stored| Some((stored, shown?)))
            {
                slices.extend(restore.slice(stored, &manifest.files, shown)?);
            }
        }
    }
    let states = states.into_iter().map(|(name, shape, slices)| StateVersion {
        name: name.into(),
        shape,
        runs: StateRuns::new(slices),
    });
    let key_groups =
        key_groups.ok_or_else(|| Error::Invalid("there is nothing to restore".into()))?;
    Ok(Restored {
        version: Version { key_groups, states: states.collect(), next_sequence },
        reusable: restore.reusable,
        expired_until,
    })
}
