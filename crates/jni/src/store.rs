//! The natives of `Store`. Its handle holds an [`OpenStore`].

use std::ops::Deref;
use std::sync::{Arc, Weak};

use jni::JNIEnv;
use jni::objects::{JClass, JObject, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};
use parking_lot::Mutex;
use thalweg_engine::{
    Budget, Clock, Environment, ManualClock, Options, Shape, StateOptions, Store, SystemClock,
    SystemDisk, Workers,
};

use crate::failure::{Failure, Outcome, guard};
use crate::remote::JavaRemote;
use crate::{convert, handle};

/// In the order of Java's `Shape`.
pub const SHAPES: [Shape; 4] = [Shape::Value, Shape::Map, Shape::List, Shape::Timers];

pub struct OpenStore {
    store: Store,
    pub budget: Arc<Budget>,
    manual_clock: Option<Arc<ManualClock>>,
}

impl Deref for OpenStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

pub fn get(store: jlong) -> Outcome<Arc<OpenStore>> {
    handle::get(store)
}

/// The threads end with the last store, so none runs in a library whose class loader is gone.
fn shared_workers(threads_per_lane: usize) -> Outcome<Arc<Workers>> {
    static WORKERS: Mutex<Weak<Workers>> = Mutex::new(Weak::new());
    let mut shared = WORKERS.lock();
    if let Some(workers) = shared.upgrade() {
        return Ok(workers);
    }
    let workers = Workers::start(threads_per_lane)?;
    *shared = Arc::downgrade(&workers);
    Ok(workers)
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Store_open(
    env: JNIEnv,
    _: JClass,
    budget: jlong,
    remote: JObject,
    folder: JString,
    label: JString,
    names_and_values: JObjectArray,
    threads: jint,
    first_key_group: jint,
    last_key_group: jint,
    manual_clock: jboolean,
) -> jlong {
    guard(env, |env| {
        let mut options = Options::default();
        for option in convert::strings(env, &names_and_values)?.chunks_exact(2) {
            options.set(&option[0], &option[1])?;
        }
        let budget = Arc::clone(&*handle::get::<Arc<Budget>>(budget)?);
        let manual_clock = (manual_clock != 0).then(|| Arc::new(ManualClock::new(0)));
        let clock: Arc<dyn Clock> = match &manual_clock {
            Some(clock) => clock.clone(),
            None => Arc::new(SystemClock),
        };
        let environment = Environment {
            budget: budget.clone(),
            workers: shared_workers(convert::number(threads)?)?,
            disk: Arc::new(SystemDisk),
            remote: Arc::new(JavaRemote::new(env, &remote)?),
            clock,
            folder: convert::string(env, &folder)?.into(),
            label: convert::string(env, &label)?,
            seed: None,
        };
        let key_groups = convert::key_groups(first_key_group, last_key_group)?;
        Ok(handle::register(OpenStore {
            store: Store::open(environment, options, key_groups)?,
            budget,
            manual_clock,
        }))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Store_state(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    name: JString,
    shape: jint,
) -> jint {
    guard(env, |env| {
        let shape = SHAPES
            .get(convert::number::<usize>(shape)?)
            .ok_or_else(|| Failure::misuse("an unknown shape"))?;
        let name = convert::string(env, &name)?;
        Ok(get(store)?.state(&name, *shape)?.0.into())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Store_configure(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    state: jint,
    ttl_millis: jlong,
    lifetime_millis: jlong,
    keep_whole_maps: jboolean,
    join_side: jboolean,
) {
    guard(env, |_| {
        let options = StateOptions {
            ttl_millis: (ttl_millis >= 0).then_some(ttl_millis),
            lifetime_millis: (lifetime_millis >= 0).then_some(lifetime_millis),
            keep_whole_maps: keep_whole_maps != 0,
            join_side: join_side != 0,
        };
        Ok(get(store)?.configure(convert::state(state)?, options)?)
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Store_view(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    state: jint,
) -> jlong {
    guard(env, |_| Ok(handle::register(get(store)?.view(convert::state(state)?)?)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Store_cancel(env: JNIEnv, _: JClass, store: jlong) {
    handle::if_open(env, store, |store: &OpenStore| store.cancel());
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Store_setTime(
    env: JNIEnv,
    _: JClass,
    store: jlong,
    millis: jlong,
) {
    handle::if_open(env, store, |store: &OpenStore| {
        if let Some(clock) = &store.manual_clock {
            clock.set(millis);
        }
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Store_counters<'local>(
    env: JNIEnv<'local>,
    _: JClass,
    store: jlong,
) -> JObject<'local> {
    guard(env, |env| {
        let counters = get(store).map(|store| store.counters());
        convert::counters(env, &counters.unwrap_or_default())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Store_stateCounters<'local>(
    env: JNIEnv<'local>,
    _: JClass,
    store: jlong,
    state: jint,
) -> JObject<'local> {
    guard(env, |env| {
        let state = convert::state(state)?;
        let counters = get(store).map(|store| store.state_counters(state));
        convert::counters(env, &counters.unwrap_or_default())
    })
}
