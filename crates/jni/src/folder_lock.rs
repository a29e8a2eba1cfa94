//! The native of `FolderLock`, whose handle holds the locked file.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};

use jni::JNIEnv;
use jni::objects::{JClass, JString};
use jni::sys::jlong;
use thalweg_engine::Error;

use crate::failure::guard;
use crate::{convert, handle};

fn try_lock(path: &str) -> io::Result<Option<File>> {
    let file = match File::options().append(true).create(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_FolderLock_tryLock(
    env: JNIEnv,
    _: JClass,
    path: JString,
) -> jlong {
    guard(env, |env| {
        let path = convert::string(env, &path)?;
        let file = try_lock(&path)
            .map_err(|error| Error::Invalid(format!("cannot lock {path}: {error}")))?;
        Ok(file.map_or(0, handle::register))
    })
}
