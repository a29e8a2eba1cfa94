//! Ends the process, naming the seed, when a fuzz case hangs or asks for too much memory.
//! Neither can be unwound from.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};

use crate::fakes::gate::PATIENCE;

/// Thousands of times any fuzzed file.
const LARGEST_ALLOCATION_BYTES: usize = 64 << 20;

thread_local! {
    static SEED: Cell<Option<u64>> = const { Cell::new(None) };
}

fn give_up(reason: &str, seed: u64) -> ! {
    use std::io::Write;
    // Not `eprintln`, which the test harness would keep to itself.
    let _ = writeln!(std::io::stderr(), "{reason}; replay with THALWEG_SEEDS={seed}");
    std::process::abort()
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

fn admit(bytes: usize) {
    if bytes > LARGEST_ALLOCATION_BYTES
        && let Some(seed) = SEED.take()
    {
        give_up("a huge allocation", seed);
    }
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        admit(layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        admit(layout.size());
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        admit(bytes);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, bytes) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Watches the calling thread until it is dropped.
pub struct Guard(Sender<u64>);

impl Guard {
    pub fn start() -> Self {
        let (sender, seeds) = mpsc::channel();
        std::thread::spawn(move || {
            let mut seed = 0;
            loop {
                match seeds.recv_timeout(PATIENCE) {
                    Ok(next) => seed = next,
                    Err(RecvTimeoutError::Timeout) => give_up("a hang", seed),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Self(sender)
    }

    pub fn watch(&self, seed: u64) {
        SEED.set(Some(seed));
        self.0.send(seed).unwrap();
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        SEED.set(None);
    }
}
