//! The natives of `RestoreParts`, which writes the records that are read here.

use std::sync::Arc;

use jni::JNIEnv;
use jni::objects::{JByteArray, JClass, JObject};
use jni::sys::{jboolean, jlong};
use thalweg_engine::{Archive, CopyId, KeyGroups, RestorePart, Source};

use crate::failure::{Failure, Outcome, guard};
use crate::remote::JavaRemote;
use crate::{handle, store, wire};

const PART: u8 = 0;
const LOCAL_FILE: u8 = 1;
const REMOTE_FILE: u8 = 2;

fn read_parts(records: &[u8]) -> Outcome<Vec<RestorePart>> {
    let mut input = wire::Reader(records);
    let mut parts: Vec<RestorePart> = Vec::new();
    while !input.0.is_empty() {
        match (input.fixed()?, parts.last_mut()) {
            ([PART], _) => parts.push(RestorePart {
                manifest: input.bytes()?.to_vec(),
                key_groups: KeyGroups {
                    first: u16::from_be_bytes(input.fixed()?),
                    last: u16::from_be_bytes(input.fixed()?),
                },
                files: Vec::new(),
            }),
            ([LOCAL_FILE], Some(part)) => {
                let id = wire::parse_file_id(input.text()?)?;
                part.files.push((id, Source::Local(input.text()?.into())));
            }
            ([REMOTE_FILE], Some(part)) => {
                let id = wire::parse_file_id(input.text()?)?;
                let copy = CopyId(u64::from_be_bytes(input.fixed()?));
                let reusable = input.fixed()? != [0];
                part.files.push((id, Source::Remote { copy, reusable }));
            }
            _ => return Err(Failure::misuse("a restore record out of place")),
        }
    }
    Ok(parts)
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_restore_RestoreParts_restore(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    parts: JByteArray,
    lazy: jboolean,
) {
    guard(env, |env| {
        let parts = read_parts(&env.convert_byte_array(&parts)?)?;
        Ok(store::get(store)?.restore(parts, lazy != 0)?)
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_restore_RestoreParts_openArchive(
    env: JNIEnv,
    _: JClass,
    part: JByteArray,
    remote: JObject,
) -> jlong {
    guard(env, |env| {
        let part = read_parts(&env.convert_byte_array(&part)?)?
            .pop()
            .ok_or_else(|| Failure::misuse("an archive with no part"))?;
        let copies = part.files.into_iter().filter_map(|(id, source)| match source {
            Source::Remote { copy, .. } => Some((id, copy)),
            Source::Local(_) => None,
        });
        let remote = Arc::new(JavaRemote::new(env, &remote)?);
        Ok(handle::register(Archive::open(&part.manifest, copies.collect(), remote)?))
    })
}
