//! The memory of a Java `Session`: an input buffer that Java writes and an output buffer that it reads.
//!
//! Unlike a handle, a session is a plain pointer, because a table would cost more than a read.
//! Java uses it from one thread at a time and passes zero once it has closed it.

use std::sync::Arc;

use jni::JNIEnv;
use jni::objects::JClass;
use jni::sys::{jint, jlong};
use thalweg_engine::{Row, StateId, Store};

use crate::buffer::Buffer;
use crate::convert;
use crate::failure::{Failure, Outcome, guard};
use crate::store::{self, OpenStore};

/// Java finds the output through the first field.
#[repr(C)]
pub struct Session {
    pub output: Buffer,
    input: Buffer,
    pub store: Arc<OpenStore>,
}

/// One operation on a row.
pub struct Call<'a> {
    pub store: &'a Store,
    pub row: Row<'a>,
    pub input: &'a Buffer,
    pub output: &'a mut Buffer,
    row_end: jint,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub fn after_row(&self, end: jint) -> Outcome<&'a [u8]> {
        self.input.slice(self.row_end, end)
    }
}

impl Session {
    /// `target` has the state in its upper half and the key group in its lower half.
    #[inline(always)]
    pub fn select(&mut self, target: jint, row_start: jint, row_end: jint) -> Outcome<Call<'_>> {
        let Self { store, input, output } = self;
        let row = Row {
            state: StateId((target >> 16) as u16),
            key_group: target as u16,
            key: input.slice(row_start, row_end)?,
        };
        Ok(Call { store, row, input, output, row_end })
    }
}

/// Runs the body of one of `Session`'s native methods.
#[inline(always)]
pub fn with_session<T: Default>(
    env: JNIEnv,
    session: Option<&mut Session>,
    body: impl FnOnce(&mut Session) -> Outcome<T>,
) -> T {
    guard(env, |_| match session {
        Some(session) => body(session),
        None => Err(Failure::Closed),
    })
}

// A session crosses JNI as a `long`, which the natives declare as a nullable reference.
const _: () = assert!(size_of::<Option<&mut Session>>() == size_of::<jlong>());

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_open(
    env: JNIEnv,
    _: JClass,
    store: jlong,
) -> Option<Box<Session>> {
    guard(env, |_| {
        let store = store::get(store)?;
        let [output, input] = [(); 2].map(|()| Buffer::new(store.budget.clone()));
        Ok(Some(Box::new(Session { output, input, store })))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_close(
    env: JNIEnv,
    _: JClass,
    session: Option<Box<Session>>,
) {
    guard(env, |_| {
        drop(session);
        Ok(())
    });
}

/// Keeps the input's start, and returns its new address.
#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_resizeInput(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    capacity: jint,
) -> jlong {
    with_session(env, session, |session| session.input.resize(convert::number(capacity)?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_dropOutput(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
) {
    with_session(env, session, |session| session.output.resize(0));
}
