//! Values between Java's types and the engine's, off the hot path.

use jni::JNIEnv;
use jni::objects::{JObject, JObjectArray, JString};
use jni::sys::jint;
use thalweg_engine::{KeyGroups, StateId};

use crate::failure::{Failure, Outcome};

pub fn string(env: &mut JNIEnv, text: &JString) -> Outcome<String> {
    Ok(env.get_string(text)?.into())
}

pub fn strings(env: &mut JNIEnv, array: &JObjectArray) -> Outcome<Vec<String>> {
    (0..env.get_array_length(array)?)
        .map(|index| {
            env.with_local_frame(4, |env| {
                let element = env.get_object_array_element(array, index)?;
                string(env, &element.into())
            })
        })
        .collect()
}

/// Narrows a number that Java has already checked.
pub fn number<T: TryFrom<i64>>(value: impl Into<i64>) -> Outcome<T> {
    T::try_from(value.into()).map_err(|_| Failure::misuse("a number out of range"))
}

pub fn state(id: jint) -> Outcome<StateId> {
    number(id).map(StateId)
}

pub fn key_groups(first: jint, last: jint) -> Outcome<KeyGroups> {
    Ok(KeyGroups { first: number(first)?, last: number(last)? })
}

/// Makes a `Map<String, Long>` that keeps the order.
pub fn counters<'local>(
    env: &mut JNIEnv<'local>,
    counters: &[(&str, u64)],
) -> Outcome<JObject<'local>> {
    const PUT: &str = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
    let map = env.new_object("java/util/LinkedHashMap", "()V", &[])?;
    for &(name, count) in counters {
        env.with_local_frame(8, |env| -> Outcome<()> {
            let name = env.new_string(name)?;
            let count = i64::try_from(count).unwrap_or(i64::MAX);
            let count = env.new_object("java/lang/Long", "(J)V", &[count.into()])?;
            env.call_method(&map, "put", PUT, &[(&name).into(), (&count).into()])?;
            Ok(())
        })?;
    }
    Ok(map)
}
