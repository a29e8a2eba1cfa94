//! The objects that Java holds, behind `NativeObject`. A handle is a key that is never used twice,
//! so a stale one gives an exception, and a call in flight keeps its object alive.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jni::JNIEnv;
use jni::objects::JClass;
use jni::sys::jlong;
use parking_lot::RwLock;

use crate::failure::{Failure, Outcome, guard};

static OBJECTS: RwLock<BTreeMap<jlong, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());
static NEXT_HANDLE: AtomicI64 = AtomicI64::new(1);

pub fn register<T: Any + Send + Sync>(object: T) -> jlong {
    let handle = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed);
    OBJECTS.write().insert(handle, Arc::new(object));
    handle
}

pub fn get<T: Any + Send + Sync>(handle: jlong) -> Outcome<Arc<T>> {
    let object = OBJECTS.read().get(&handle).cloned();
    object
        .ok_or(Failure::Closed)?
        .downcast()
        .map_err(|_| Failure::misuse("a handle of another type"))
}

/// Runs the body of a native that has nothing to do once its object is closed.
pub fn if_open<T: Any + Send + Sync>(env: JNIEnv, handle: jlong, body: impl FnOnce(&T)) {
    guard(env, |_| match get(handle) {
        Err(Failure::Closed) => Ok(()),
        object => object.map(|object| body(&object)),
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_NativeObject_release(
    env: JNIEnv,
    _: JClass,
    handle: jlong,
) {
    guard(env, |_| {
        // Dropping a store waits for its work, so the table is unlocked first.
        let object = OBJECTS.write().remove(&handle);
        drop(object);
        Ok(())
    });
}
