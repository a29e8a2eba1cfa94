//! The natives of `VerifiedFile`.

use jni::JNIEnv;
use jni::objects::{JByteArray, JClass};
use jni::sys::{jbyte, jint, jlong};
use parking_lot::Mutex;
use thalweg_engine::Upload;

use crate::failure::guard;
use crate::{convert, handle};

/// The engine reads into `chunk`, since no I/O may happen while a Java array is pinned.
struct OpenUpload {
    upload: Upload,
    chunk: Vec<u8>,
}

pub fn register(upload: Upload) -> jlong {
    let chunk = Vec::new();
    handle::register(Mutex::new(OpenUpload { upload, chunk }))
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_snapshot_VerifiedFile_read(
    env: JNIEnv,
    _: JClass,
    upload: jlong,
    into: JByteArray,
) -> jint {
    guard(env, |env| {
        let open = handle::get::<Mutex<OpenUpload>>(upload)?;
        let OpenUpload { upload, chunk } = &mut *open.lock();
        chunk.resize(convert::number(env.get_array_length(&into)?)?, 0);
        let length = upload.read(chunk)?;
        let read = &chunk[..length];
        // SAFETY: `u8` and `jbyte` have the same layout, and every bit pattern is valid for both.
        let signed = unsafe { std::slice::from_raw_parts(read.as_ptr().cast::<jbyte>(), length) };
        env.set_byte_array_region(&into, 0, signed)?;
        Ok(length as jint)
    })
}
