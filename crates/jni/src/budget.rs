//! The natives of `Budget`. Its handle holds an `Arc<Budget>`.

use std::sync::Arc;

use jni::JNIEnv;
use jni::objects::{JClass, JObject};
use jni::sys::jlong;
use thalweg_engine::Budget;

use crate::failure::guard;
use crate::{convert, handle};

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Budget_create(
    env: JNIEnv,
    _: JClass,
    limit_bytes: jlong,
) -> jlong {
    guard(env, |_| Ok(handle::register(Budget::new(convert::number(limit_bytes)?))))
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Budget_usage<'local>(
    env: JNIEnv<'local>,
    _: JClass,
    budget: jlong,
) -> JObject<'local> {
    guard(env, |env| {
        let usage = handle::get::<Arc<Budget>>(budget).map(|budget| budget.usage());
        convert::counters(env, &usage.unwrap_or_default())
    })
}
