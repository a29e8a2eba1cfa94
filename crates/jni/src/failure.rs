//! Turns errors and panics into Java exceptions, so that neither crosses into the JVM.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::JNIEnv;
use thalweg_engine::Error;

const ENGINE_EXCEPTION: &str = "org/thalweg/engine/EngineException";
const CANCELLATION_EXCEPTION: &str = "java/util/concurrent/CancellationException";

pub enum Failure {
    Engine(Error),
    Jni(jni::errors::Error),
    /// The handle was closed, perhaps by another thread.
    Closed,
}

pub type Outcome<T> = Result<T, Failure>;

impl Failure {
    /// Java passed something that the bindings never should.
    #[cold]
    pub fn misuse(what: &str) -> Self {
        Self::Engine(Error::Internal(what.to_owned()))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(error: jni::errors::Error) -> Self {
        Self::Jni(error)
    }
}

/// Runs the body of a native method. If it fails, an exception is pending and the JVM ignores the
/// returned value.
#[inline(always)]
pub fn guard<'local, T: Default>(
    mut env: JNIEnv<'local>,
    body: impl FnOnce(&mut JNIEnv<'local>) -> Outcome<T>,
) -> T {
    match catch_unwind(AssertUnwindSafe(|| body(&mut env))) {
        Ok(Ok(value)) => return value,
        Ok(Err(failure)) => throw(&mut env, failure),
        Err(panic) => throw(&mut env, from_panic(panic)),
    }
    T::default()
}

#[cold]
fn from_panic(panic: Box<dyn Any + Send>) -> Failure {
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| panic.downcast_ref::<&str>().copied())
        .unwrap_or("no message");
    Failure::Engine(Error::Internal(format!("panic: {message}")))
}

#[cold]
fn throw(env: &mut JNIEnv, failure: Failure) {
    // An exception from a call into Java, such as OutOfMemoryError, says more than ours would.
    if env.exception_check().unwrap_or(true) {
        return;
    }
    let (class, message) = match failure {
        Failure::Closed => (CANCELLATION_EXCEPTION, "Thalweg's store is closed".into()),
        Failure::Engine(error @ Error::Cancelled) => (CANCELLATION_EXCEPTION, error.to_string()),
        Failure::Engine(error) => (ENGINE_EXCEPTION, error.to_string()),
        Failure::Jni(error) => (ENGINE_EXCEPTION, format!("a JNI call failed: {error}")),
    };
    // If this fails, the JVM has raised an exception of its own.
    let _ = env.throw_new(class, message);
}
