//! The engine's [`Remote`], served by Java's `RemoteStorage` and so by Flink's file systems.

use std::io;

use jni::errors::Error as JniError;
use jni::objects::{GlobalRef, JObject, JValue, JValueOwned};
use jni::{JNIEnv, JavaVM};
use thalweg_engine::{CopyId, Remote};

use crate::failure::Outcome;

/// Each piece of a write becomes an array on the Java heap.
const WRITE_PIECE_BYTES: usize = 256 * 1024;

/// Callable from any thread. One that the JVM does not know is attached until it ends.
pub struct JavaRemote {
    vm: JavaVM,
    storage: GlobalRef,
    has_folder: bool,
}

impl JavaRemote {
    pub fn new(env: &mut JNIEnv, storage: &JObject) -> Outcome<Self> {
        Ok(Self {
            vm: env.get_java_vm()?,
            storage: env.new_global_ref(storage)?,
            has_folder: env.call_method(storage, "hasFolder", "()Z", &[])?.z()?,
        })
    }

    /// Runs a call into Java, and turns what it throws into an error.
    fn with_java<T>(&self, call: impl FnOnce(&mut JNIEnv) -> Result<T, JniError>) -> io::Result<T> {
        let mut env = self.vm.attach_current_thread_as_daemon().map_err(io::Error::other)?;
        env.with_local_frame(8, |env| {
            // A native method that is failing may release copies as it unwinds.
            let pending = env.exception_occurred()?;
            env.exception_clear()?;
            let result = call(env).map_err(|error| take_exception(env, error));
            if !pending.is_null() {
                env.throw(pending)?;
            }
            Ok(result)
        })
        .map_err(|error: JniError| io::Error::other(error))?
    }

    fn call<'local>(
        &self,
        env: &mut JNIEnv<'local>,
        method: &str,
        signature: &str,
        arguments: &[JValue],
    ) -> Result<JValueOwned<'local>, JniError> {
        env.call_method(&self.storage, method, signature, arguments)
    }
}

fn take_exception(env: &mut JNIEnv, error: JniError) -> io::Error {
    let mut text = || {
        let thrown = env.exception_occurred()?;
        env.exception_clear()?;
        let text = env.call_method(thrown, "toString", "()Ljava/lang/String;", &[])?;
        string(env, text)
    };
    let message = text().unwrap_or_else(|_| error.to_string());
    let _ = env.exception_clear();
    io::Error::other(message)
}

fn string(env: &mut JNIEnv, text: JValueOwned) -> Result<String, JniError> {
    Ok(env.get_string(&text.l()?.into())?.into())
}

fn token(copy: CopyId) -> JValue<'static, 'static> {
    JValue::Long(copy.0.cast_signed())
}

impl Remote for JavaRemote {
    fn read(&self, copy: CopyId, offset: u64, into: &mut [u8]) -> io::Result<()> {
        self.with_java(|env| {
            // SAFETY: `into` is borrowed for the whole call, and Java does not keep the buffer.
            let buffer = unsafe { env.new_direct_byte_buffer(into.as_mut_ptr(), into.len()) }?;
            let arguments = [token(copy), offset.cast_signed().into(), (&buffer).into()];
            self.call(env, "read", "(JJLjava/nio/ByteBuffer;)V", &arguments)?.v()
        })
    }

    fn describe(&self, copy: CopyId) -> String {
        self.with_java(|env| {
            let place = self.call(env, "describe", "(J)Ljava/lang/String;", &[token(copy)])?;
            string(env, place)
        })
        .unwrap_or_else(|_| "a remote copy".to_owned())
    }

    fn has_folder(&self) -> bool {
        self.has_folder
    }

    fn create(&self, name: &str) -> io::Result<CopyId> {
        self.with_java(|env| {
            let name = env.new_string(name)?;
            let copy = self.call(env, "create", "(Ljava/lang/String;)J", &[(&name).into()])?;
            Ok(CopyId(copy.j()?.cast_unsigned()))
        })
    }

    fn append(&self, copy: CopyId, bytes: &[u8]) -> io::Result<()> {
        bytes.chunks(WRITE_PIECE_BYTES).try_for_each(|piece| {
            self.with_java(|env| {
                let piece = env.byte_array_from_slice(piece)?;
                self.call(env, "append", "(J[B)V", &[token(copy), (&piece).into()])?.v()
            })
        })
    }

    fn finish(&self, copy: CopyId) -> io::Result<()> {
        self.with_java(|env| self.call(env, "finish", "(J)V", &[token(copy)])?.v())
    }

    fn release(&self, copy: CopyId) {
        let released = self.with_java(|env| self.call(env, "release", "(J)V", &[token(copy)])?.v());
        if let Err(error) = released {
            log::warn!("A remote copy is kept until its store closes: {error}");
        }
    }
}
