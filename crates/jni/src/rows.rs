//! The operations of `Session`: the hot path. Each takes the bounds of its arguments in the input
//! buffer. A read returns the length of its output, or [`ABSENT`].

use std::iter;

use jni::JNIEnv;
use jni::objects::JClass;
use jni::sys::{jboolean, jint, jlong};
use thalweg_engine::{Parts, ScanLimit};

use crate::session::{Session, with_session};
use crate::{convert, handle};

const ABSENT: jint = -1;

fn length_if_found((found, length): (bool, jint)) -> jint {
    if found { length } else { ABSENT }
}

/// Splits list elements, each of which follows its length.
fn elements(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let (element, rest) = rest.split_at(u32::from_le_bytes(*length) as usize);
        bytes = rest;
        Some(element)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_get(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
) -> jint {
    with_session(env, session, |session| {
        session
            .read(|store, input, output| {
                let row = input.row(target, row_start, row_end)?;
                Ok(store.get(row, output)?)
            })
            .map(length_if_found)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_put(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
    end: jint,
) {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            Ok(store.put(row, input.slice(row_end, end)?)?)
        })
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_clear(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
) {
    with_session(env, session, |session| {
        session.call(|store, input| Ok(store.clear(input.row(target, row_start, row_end)?)?))
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_isEmpty(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
) -> jboolean {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            Ok(store.is_empty(row)?.into())
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_getCell(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
    end: jint,
) -> jint {
    with_session(env, session, |session| {
        session
            .read(|store, input, output| {
                let row = input.row(target, row_start, row_end)?;
                Ok(store.get_cell(row, input.slice(row_end, end)?, output)?)
            })
            .map(length_if_found)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_containsCell(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
    end: jint,
) -> jboolean {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            Ok(store.contains_cell(row, input.slice(row_end, end)?)?.into())
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_removeCell(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
    end: jint,
) {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            Ok(store.remove_cell(row, input.slice(row_end, end)?)?)
        })
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_putCell(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
    cell_end: jint,
    end: jint,
) {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            let cell = input.slice(row_end, cell_end)?;
            Ok(store.put_cell(row, cell, input.slice(cell_end, end)?)?)
        })
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_writeList(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
    end: jint,
    replace: jboolean,
) {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            let elements = elements(input.slice(row_end, end)?);
            match replace {
                0 => Ok(store.append(row, elements)?),
                _ => Ok(store.replace(row, elements)?),
            }
        })
    });
}

/// Starts at the first cell if `end` is negative. Inverts the length if there may be more cells.
#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_scan(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
    end: jint,
    with_keys: jboolean,
    max_cells: jint,
    max_bytes: jint,
) -> jint {
    with_session(env, session, |session| {
        let limit =
            ScanLimit { cells: convert::number(max_cells)?, bytes: convert::number(max_bytes)? };
        let parts = match with_keys {
            0 => Parts::Values,
            _ => Parts::Both,
        };
        let (scanned, length) = session.read(|store, input, output| {
            let row = input.row(target, row_start, row_end)?;
            let after = (end >= 0).then(|| input.slice(row_end, end)).transpose()?;
            Ok(store.scan(row, after, limit, parts, output)?)
        })?;
        Ok(if scanned.more { !length } else { length })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_viewRow(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
) -> jlong {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            Ok(handle::register(store.view_row(row)?))
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_addTimer(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
) -> jboolean {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            Ok(store.add_timer(row)?.into())
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_removeTimer(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    target: jint,
    row_start: jint,
    row_end: jint,
) -> jboolean {
    with_session(env, session, |session| {
        session.call(|store, input| {
            let row = input.row(target, row_start, row_end)?;
            Ok(store.remove_timer(row)?.into())
        })
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_peekTimer(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    state: jint,
    poll_first: jboolean,
) -> jint {
    with_session(env, session, |session| {
        let state = convert::state(state)?;
        session
            .read(|store, _, output| {
                if poll_first != 0 {
                    store.poll_timer(state)?;
                }
                Ok(store.peek_timer(state, output)?.is_some())
            })
            .map(length_if_found)
    })
}
