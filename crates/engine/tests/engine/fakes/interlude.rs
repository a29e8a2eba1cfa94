//! Runs a test's code in the middle of the engine's I/O.
//!
//! The engine holds no lock during I/O, so that is where other threads overtake it. An interlude
//! makes such a race happen on one thread, the same way every time.

use std::cell::RefCell;

use super::disk::Call;

type Interlude = Box<dyn FnMut(Call)>;

thread_local! {
    static PENDING: RefCell<Option<Interlude>> = const { RefCell::new(None) };
}

/// Runs `work`, calling `interlude` before each read or write of a fake file. Interludes do not nest.
pub fn during<T>(interlude: impl FnMut(Call) + 'static, work: impl FnOnce() -> T) -> T {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            drop(PENDING.take());
        }
    }
    PENDING.set(Some(Box::new(interlude)));
    let _reset = Reset;
    work()
}

pub(super) fn play(call: Call) {
    if let Some(mut interlude) = PENDING.take() {
        interlude(call);
        PENDING.set(Some(interlude));
    }
}
