//! The memory of a Java `Session`: an input buffer that Java writes and an output buffer that it
//! reads, both directly and only between calls.
//!
//! Unlike a handle, a session is a plain pointer, because a table would cost more than a read.
//! Java confines it to one thread and passes zero once it has closed it.

use std::sync::Arc;

use jni::JNIEnv;
use jni::objects::JClass;
use jni::sys::{jint, jlong};
use thalweg_engine::{Charge, Error, Row, StateId, Store};

use crate::convert;
use crate::failure::{Failure, Outcome, guard};
use crate::store::{self, OpenStore};

/// Java reads the first field.
#[repr(C)]
pub struct Session {
    output_address: u64,
    output: Vec<u8>,
    input: Vec<u8>,
    charged_bytes: usize,
    charge: Option<Charge>,
    store: Arc<OpenStore>,
}

/// The arguments of one operation.
#[derive(Clone, Copy)]
pub struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    pub fn slice(self, start: jint, end: jint) -> Outcome<&'a [u8]> {
        // A negative bound wraps to one that no buffer reaches.
        self.0
            .get(start as usize..end as usize)
            .ok_or_else(|| Failure::misuse("arguments outside the session's buffer"))
    }

    /// `target` has the state in its upper half and the key group in its lower half.
    #[inline(always)]
    pub fn row(self, target: jint, start: jint, end: jint) -> Outcome<Row<'a>> {
        Ok(Row {
            state: StateId((target >> 16) as u16),
            key_group: target as u16,
            key: self.slice(start, end)?,
        })
    }
}

impl Session {
    #[inline(always)]
    pub fn call<T>(&self, body: impl FnOnce(&Store, Input) -> Outcome<T>) -> Outcome<T> {
        body(&self.store, Input(&self.input))
    }

    /// Runs an operation that fills the output, and returns the output's length as well.
    #[inline(always)]
    pub fn read<T>(
        &mut self,
        body: impl FnOnce(&Store, Input, &mut Vec<u8>) -> Outcome<T>,
    ) -> Outcome<(T, jint)> {
        self.output.clear();
        let result = body(&self.store, Input(&self.input), &mut self.output)?;
        self.output_address = self.output.as_ptr().expose_provenance() as u64;
        self.settle_charge();
        Ok((result, convert::number(self.output.len() as i64)?))
    }

    #[inline(always)]
    fn settle_charge(&mut self) {
        let bytes = self.input.capacity() + self.output.capacity();
        if bytes != self.charged_bytes {
            self.charge_anew(bytes);
        }
    }

    #[cold]
    fn charge_anew(&mut self, bytes: usize) {
        self.charge = None;
        self.charge = Some(self.store.budget.charge_transfer(bytes));
        self.charged_bytes = bytes;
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
        Ok(Some(Box::new(Session {
            output_address: 0,
            output: Vec::new(),
            input: Vec::new(),
            charged_bytes: 0,
            charge: None,
            store: store::get(store)?,
        })))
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
    with_session(env, session, |session| {
        let capacity: usize = convert::number(capacity)?;
        let input = &mut session.input;
        input
            .try_reserve_exact(capacity.saturating_sub(input.len()))
            .map_err(|_| Error::Limit(format!("no memory for a value of {capacity} bytes")))?;
        input.resize(capacity, 0);
        input.shrink_to_fit();
        session.settle_charge();
        Ok(session.input.as_mut_ptr().expose_provenance() as jlong)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_dropOutput(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
) {
    with_session(env, session, |session| {
        session.output = Vec::new();
        session.settle_charge();
        Ok(())
    });
}
