//! The stored form of a version. `docs/format.md` specifies it.

use crate::encoding::{Decoded, Decoder, Malformed, push_bytes, push_varint, seal, unseal};
use crate::files::{FileId, FileInfo};
use crate::row::{KeyGroups, Shape};
use crate::run::RunInfo;
use crate::timer::Position;
use crate::version::{Slice, Version};
use crate::{Error, Result};
use std::collections::BTreeSet;

/// The version of the manifest, and of all that it names.
pub const FORMAT_VERSION: u32 = 1;

const MAGIC: [u8; 8] = *b"THALWEGM";
const SHAPES: [Shape; 4] = [Shape::Value, Shape::Map, Shape::List, Shape::Timers];
/// Far above any real file, and low enough that sums of lengths cannot overflow.
const MAX_FILE_BYTES: u64 = 1 << 44;

pub(super) struct Manifest {
    pub key_groups: KeyGroups,
    pub next_sequence: u64,
    pub expired_until: i64,
    pub files: Vec<FileInfo>,
    pub states: Vec<StoredState>,
}

pub(super) struct StoredState {
    pub name: String,
    pub shape: Shape,
    pub slices: Vec<StoredSlice>,
}

/// Files are named by their index in the manifest.
pub(super) struct StoredSlice {
    pub file: usize,
    pub key_groups: KeyGroups,
    pub fired_before: Position,
    pub run: RunInfo,
    pub blobs: Vec<(usize, u64)>,
}

fn push_key_groups(out: &mut Vec<u8>, key_groups: KeyGroups) {
    out.extend([key_groups.first, key_groups.last].map(u16::to_le_bytes).as_flattened());
}

fn push_slice(out: &mut Vec<u8>, slice: &Slice, number_of: impl Fn(FileId) -> u64) {
    let info = &slice.run.info;
    push_varint(out, number_of(slice.run.file.info.id));
    push_key_groups(out, slice.key_groups);
    out.extend(slice.fired_before.to_bytes());
    for number in [
        info.start,
        info.outline_start,
        info.end,
        info.index_bytes,
        info.plane_bytes,
        info.removals,
    ] {
        push_varint(out, number);
    }
    out.extend([*info.places.start(), *info.places.end()].map(u64::to_le_bytes).as_flattened());
    for times in [&info.access, &info.expiry] {
        out.extend([*times.start(), *times.end()].map(i64::to_le_bytes).as_flattened());
    }
    push_varint(out, slice.run.blobs.len() as u64);
    for (file, bytes) in &slice.run.blobs {
        push_varint(out, number_of(file.info.id));
        push_varint(out, *bytes);
    }
}

pub(crate) fn encode_manifest(version: &Version, expired_until: i64) -> Vec<u8> {
    let files: Vec<FileInfo> = version.files().into_values().map(|(file, _)| file.info).collect();
    let number_of = |id: FileId| files.partition_point(|file| file.id < id) as u64;
    let mut out = MAGIC.to_vec();
    out.extend(FORMAT_VERSION.to_le_bytes());
    push_key_groups(&mut out, version.key_groups);
    push_varint(&mut out, version.next_sequence);
    out.extend(expired_until.to_le_bytes());
    push_varint(&mut out, files.len() as u64);
    for file in &files {
        out.extend(file.id.0.to_le_bytes());
        push_varint(&mut out, file.len);
        out.extend(file.checksum.to_le_bytes());
    }
    push_varint(&mut out, version.states.len() as u64);
    for state in &version.states {
        push_bytes(&mut out, state.name.as_bytes());
        out.push(state.shape as u8);
        push_varint(&mut out, state.runs.slices.len() as u64);
        state.runs.slices.iter().for_each(|slice| push_slice(&mut out, slice, number_of));
    }
    seal(&mut out);
    out
}

fn require(holds: bool) -> Decoded<()> {
    if holds { Ok(()) } else { Err(Malformed) }
}

/// Items after their count. Space is taken only as they are read, whatever the count claims.
fn list<T>(
    from: &mut Decoder,
    mut item: impl FnMut(&mut Decoder) -> Decoded<T>,
) -> Decoded<Vec<T>> {
    (0..from.varint()?).map(|_| item(from)).collect()
}

fn key_groups(from: &mut Decoder) -> Decoded<KeyGroups> {
    let (first, last) = (from.u16()?, from.u16()?);
    require(first <= last).map(|()| KeyGroups { first, last })
}

fn slice(from: &mut Decoder, files: &[FileInfo]) -> Decoded<StoredSlice> {
    let number = |from: &mut Decoder| {
        let number = from.varint()? as usize;
        require(number < files.len()).map(|()| number)
    };
    let (file, key_groups) = (number(from)?, key_groups(from)?);
    let fired_before = Position::from_bytes(from.array()?);
    let run = RunInfo {
        start: from.varint()?,
        outline_start: from.varint()?,
        end: from.varint()?,
        index_bytes: from.varint()?,
        plane_bytes: from.varint()?,
        removals: from.varint()?,
        places: from.u64()?..=from.u64()?,
        access: from.i64()?..=from.i64()?,
        expiry: from.i64()?..=from.i64()?,
    };
    require(
        run.start < run.outline_start && run.outline_start < run.end && run.end <= files[file].len,
    )?;
    require(!run.places.is_empty() && run.index_bytes.max(run.plane_bytes) <= MAX_FILE_BYTES)?;
    let blobs = list(from, |from| Ok((number(from)?, from.varint()?)))?;
    require(blobs.is_sorted_by(|a, b| a.0 < b.0))?;
    require(blobs.iter().all(|(number, bytes)| *bytes <= files[*number].len))?;
    Ok(StoredSlice { file, key_groups, fired_before, run, blobs })
}

fn body(from: &mut Decoder) -> Decoded<Manifest> {
    let (key_groups, next_sequence) = (key_groups(from)?, from.varint()?);
    require(next_sequence < 1 << 63)?;
    let expired_until = from.i64()?;
    let files = list(from, |from| {
        let file =
            FileInfo { id: FileId(from.u128()?), len: from.varint()?, checksum: from.u64()? };
        require(file.len <= MAX_FILE_BYTES).map(|()| file)
    })?;
    require(files.is_sorted_by(|a, b| a.id < b.id))?;
    let states = list(from, |from| {
        let name = str::from_utf8(from.bytes()?).map_err(|_| Malformed)?.to_owned();
        let shape = *SHAPES.get(usize::from(from.u8()?)).ok_or(Malformed)?;
        Ok(StoredState { name, shape, slices: list(from, |from| slice(from, &files))? })
    })?;
    let names: BTreeSet<&str> = states.iter().map(|state| state.name.as_str()).collect();
    require(
        from.0.is_empty() && names.len() == states.len() && states.len() <= usize::from(u16::MAX),
    )?;
    Ok(Manifest { key_groups, next_sequence, expired_until, files, states })
}

impl Manifest {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let corrupt = |detail| move |Malformed| Error::corrupt("the manifest", detail);
        // Every version starts and ends alike, so that damage is never taken for a newer format.
        let mut rest = Decoder(unseal(bytes).map_err(corrupt("its checksum is wrong"))?);
        let version =
            rest.array().and_then(|magic| require(magic == MAGIC)).and_then(|()| rest.u32());
        match version.map_err(corrupt("it is not Thalweg's"))? {
            FORMAT_VERSION => body(&mut rest).map_err(corrupt("it does not follow the format")),
            found => Err(Error::UnsupportedVersion { found, supported: FORMAT_VERSION }),
        }
    }
}
