//! The natives of `Archive`, whose handle holds an `Archive`.

use jni::JNIEnv;
use jni::objects::{JByteArray, JClass, JString};
use jni::sys::jlong;
use thalweg_engine::Archive;

use crate::failure::{Failure, guard};
use crate::store::SHAPES;
use crate::{handle, upload, wire};

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_restore_Archive_states<'local>(
    env: JNIEnv<'local>,
    _: JClass,
    archive: jlong,
) -> JByteArray<'local> {
    guard(env, |env| {
        let mut out = wire::Writer::default();
        for state in handle::get::<Archive>(archive)?.states() {
            let shape = SHAPES
                .iter()
                .position(|shape| *shape == state.shape)
                .ok_or_else(|| Failure::misuse("an unknown shape"))?;
            out.bytes(state.name.as_bytes())?;
            out.fixed(state.id.0.to_be_bytes());
            out.fixed([shape as u8]);
            out.fixed(state.stored_bytes.to_be_bytes());
        }
        Ok(env.byte_array_from_slice(&out.0)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_restore_Archive_files<'local>(
    env: JNIEnv<'local>,
    _: JClass,
    archive: jlong,
) -> JByteArray<'local> {
    guard(env, |env| {
        let mut out = wire::Writer::default();
        for (id, bytes) in handle::get::<Archive>(archive)?.files() {
            out.file_id(id);
            out.fixed(bytes.to_be_bytes());
        }
        Ok(env.byte_array_from_slice(&out.0)?)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_restore_Archive_view(
    env: JNIEnv,
    _: JClass,
    archive: jlong,
) -> jlong {
    guard(env, |_| Ok(handle::register(handle::get::<Archive>(archive)?.view())))
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_restore_Archive_read(
    env: JNIEnv,
    _: JClass,
    archive: jlong,
    file: JString,
) -> jlong {
    guard(env, |env| {
        let file = wire::file_id(env, &file)?;
        Ok(upload::register(handle::get::<Archive>(archive)?.upload(file)?))
    })
}
