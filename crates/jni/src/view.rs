//! The natives of `View` and `Cursor`, whose handles hold a `View` and a `Mutex<Cursor>`.

use jni::JNIEnv;
use jni::objects::{JByteArray, JClass};
use jni::sys::{jboolean, jint, jlong};
use parking_lot::Mutex;
use thalweg_engine::{Cursor, Detail, View};

use crate::failure::guard;
use crate::{convert, handle};

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_View_cursor(
    env: JNIEnv,
    _: JClass,
    view: jlong,
    state: jint,
    first_key_group: jint,
    last_key_group: jint,
    cells: jboolean,
) -> jlong {
    guard(env, |_| {
        let detail = match cells {
            0 => Detail::Rows,
            _ => Detail::Cells,
        };
        let key_groups = convert::key_groups(first_key_group, last_key_group)?;
        let cursor = handle::get::<View>(view)?.cursor(convert::state(state)?, key_groups, detail);
        Ok(handle::register(Mutex::new(cursor)))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Cursor_fill<'local>(
    env: JNIEnv<'local>,
    _: JClass,
    cursor: jlong,
    bytes: jint,
) -> JByteArray<'local> {
    guard(env, |env| {
        let mut batch = Vec::new();
        let cursor = handle::get::<Mutex<Cursor>>(cursor)?;
        cursor.lock().fill(convert::number(bytes)?, &mut batch)?;
        Ok(env.byte_array_from_slice(&batch)?)
    })
}
