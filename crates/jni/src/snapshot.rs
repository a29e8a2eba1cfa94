//! The natives of `NativeSnapshot`, whose handle holds a `Snapshot`.

use std::path::Path;
use std::sync::Arc;

use jni::JNIEnv;
use jni::objects::{JByteArray, JClass, JLongArray, JString};
use jni::sys::{jboolean, jint, jlong};
use thalweg_engine::{CopyId, Sharing, Snapshot};

use crate::failure::{Failure, Outcome, guard};
use crate::store::OpenStore;
use crate::{convert, handle, store, upload, wire};

/// In the order of Java's `Sharing`.
const SHARINGS: [Sharing; 3] = [Sharing::Incremental, Sharing::Full, Sharing::None];

fn get(snapshot: jlong) -> Outcome<Arc<Snapshot>> {
    handle::get(snapshot)
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_reusableCopies<'local>(
    env: JNIEnv<'local>,
    _: JClass,
    store: jlong,
) -> JLongArray<'local> {
    guard(env, |env| {
        let copies = store::get(store)?.reusable_copies();
        let tokens: Vec<jlong> = copies.iter().map(|copy| copy.0.cast_signed()).collect();
        let array = env.new_long_array(tokens.len() as jint)?;
        env.set_long_array_region(&array, 0, &tokens)?;
        Ok(array)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_forbidReuse(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    copy: jlong,
) {
    let copy = CopyId(copy.cast_unsigned());
    handle::if_open(env, store, |store: &OpenStore| store.forbid_reuse(copy));
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_confirm(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    checkpoint: jlong,
) {
    handle::if_open(env, store, |store: &OpenStore| store.confirm(checkpoint));
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_abort(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    checkpoint: jlong,
) {
    handle::if_open(env, store, |store: &OpenStore| store.abort(checkpoint));
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_take(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    checkpoint: jlong,
    sharing: jint,
) -> jlong {
    guard(env, |_| {
        let sharing = SHARINGS
            .get(convert::number::<usize>(sharing)?)
            .ok_or_else(|| Failure::misuse("an unknown kind of sharing"))?;
        Ok(handle::register(store::get(store)?.snapshot(checkpoint, *sharing)?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_plan<'local>(
    env: JNIEnv<'local>,
    _: JClass,
    snapshot: jlong,
) -> JByteArray<'local> {
    guard(env, |env| {
        let plan = get(snapshot)?.plan()?;
        let mut out = wire::Writer::default();
        out.bytes(&plan.manifest)?;
        for file in plan.files {
            out.file_id(file.id);
            out.fixed(file.reuse.map_or(0, |copy| copy.0).to_be_bytes());
        }
        Ok(env.byte_array_from_slice(&out.0)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_view(
    env: JNIEnv,
    _: JClass,
    snapshot: jlong,
) -> jlong {
    guard(env, |_| Ok(handle::register(get(snapshot)?.view()?)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_read(
    env: JNIEnv,
    _: JClass,
    snapshot: jlong,
    file: JString,
) -> jlong {
    guard(env, |env| {
        let file = wire::file_id(env, &file)?;
        Ok(upload::register(get(snapshot)?.upload(file)?))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_uploaded(
    env: JNIEnv,
    _: JClass,
    snapshot: jlong,
    file: JString,
    copy: jlong,
) {
    guard(env, |env| {
        get(snapshot)?.uploaded(wire::file_id(env, &file)?, CopyId(copy.cast_unsigned()));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_link(
    env: JNIEnv,
    _: JClass,
    snapshot: jlong,
    file: JString,
    folder: JString,
) -> jboolean {
    guard(env, |env| {
        let file = wire::file_id(env, &file)?;
        let folder = convert::string(env, &folder)?;
        Ok(get(snapshot)?.link(file, Path::new(&folder))?.into())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_finish(
    env: JNIEnv,
    _: JClass,
    snapshot: jlong,
) {
    guard(env, |_| Ok(get(snapshot)?.finish()?));
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_NativeSnapshot_cancel(
    env: JNIEnv,
    _: JClass,
    snapshot: jlong,
) {
    handle::if_open(env, snapshot, Snapshot::cancel);
}
