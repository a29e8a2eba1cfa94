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

/// Declares a native that takes the session and its selected row, and then the closure's own
/// arguments. The closure gets the former as a `Call`, and may use `?`.
macro_rules! on_row {
    ($name:ident, |$call:ident $(, $argument:ident: $kind:ty)*| $(-> $result:ty)? { $($body:tt)* }) => {
        #[unsafe(no_mangle)]
        extern "system" fn $name(
            env: JNIEnv,
            _: JClass,
            session: Option<&mut Session>,
            target: jint,
            row_start: jint,
            row_end: jint,
            $($argument: $kind),*
        ) $(-> $result)? {
            with_session(env, session, |session| {
                let $call = session.select(target, row_start, row_end)?;
                let result = { $($body)* };
                Ok(result)
            })
        }
    };
}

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

on_row!(Java_org_thalweg_engine_Session_get, |call| -> jint {
    length_if_found(call.output.fill(|output| call.store.get(call.row, output))?)
});

on_row!(Java_org_thalweg_engine_Session_put, |call, end: jint| {
    call.store.put(call.row, call.after_row(end)?)?;
});

on_row!(Java_org_thalweg_engine_Session_clear, |call| {
    call.store.clear(call.row)?;
});

on_row!(Java_org_thalweg_engine_Session_isEmpty, |call| -> jboolean {
    call.store.is_empty(call.row)?.into()
});

on_row!(Java_org_thalweg_engine_Session_getCell, |call, end: jint| -> jint {
    let cell = call.after_row(end)?;
    length_if_found(call.output.fill(|output| call.store.get_cell(call.row, cell, output))?)
});

on_row!(Java_org_thalweg_engine_Session_containsCell, |call, end: jint| -> jboolean {
    call.store.contains_cell(call.row, call.after_row(end)?)?.into()
});

on_row!(Java_org_thalweg_engine_Session_removeCell, |call, end: jint| {
    call.store.remove_cell(call.row, call.after_row(end)?)?;
});

on_row!(Java_org_thalweg_engine_Session_putCell, |call, cell_end: jint, end: jint| {
    call.store.put_cell(call.row, call.after_row(cell_end)?, call.input.slice(cell_end, end)?)?;
});

on_row!(Java_org_thalweg_engine_Session_writeList, |call, end: jint, replace: jboolean| {
    let elements = elements(call.after_row(end)?);
    match replace {
        0 => call.store.append(call.row, elements)?,
        _ => call.store.replace(call.row, elements)?,
    }
});

// Starts at the first cell if `end` is negative. Inverts the length if there may be more cells.
on_row!(Java_org_thalweg_engine_Session_scan, |call,
                                               end: jint,
                                               with_keys: jboolean,
                                               cells: jint,
                                               bytes: jint|
 -> jint {
    let after = (end >= 0).then(|| call.after_row(end)).transpose()?;
    let limit = ScanLimit { cells: convert::number(cells)?, bytes: convert::number(bytes)? };
    let parts = match with_keys {
        0 => Parts::Values,
        _ => Parts::Both,
    };
    let (scanned, length) =
        call.output.fill(|output| call.store.scan(call.row, after, limit, parts, output))?;
    if scanned.more { !length } else { length }
});

on_row!(Java_org_thalweg_engine_Session_viewRow, |call| -> jlong {
    handle::register(call.store.view_row(call.row)?)
});

on_row!(Java_org_thalweg_engine_Session_addTimer, |call| -> jboolean {
    call.store.add_timer(call.row)?.into()
});

on_row!(Java_org_thalweg_engine_Session_removeTimer, |call| -> jboolean {
    call.store.remove_timer(call.row)?.into()
});

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_Session_peekTimer(
    env: JNIEnv,
    _: JClass,
    session: Option<&mut Session>,
    state: jint,
    poll_first: jboolean,
) -> jint {
    with_session(env, session, |Session { store, output, .. }| {
        let state = convert::state(state)?;
        if poll_first != 0 {
            store.poll_timer(state)?;
        }
        output.fill(|output| Ok(store.peek_timer(state, output)?.is_some())).map(length_if_found)
    })
}
