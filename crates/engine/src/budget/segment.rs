//! Fixed segments mapped straight from the system, so that what the budget frees really leaves the
//! process.

use super::{Accounts, Purpose};
use parking_lot::Mutex;
use rustix::mm::{self, Advice, MapFlags, ProtFlags};
use std::{collections::BTreeSet, ptr::NonNull, slice, sync::Arc};

pub(crate) const SEGMENT_BYTES: usize = 64 << 10;
const CHUNK_SEGMENTS: usize = 512;
/// A huge page is resident as a whole, which only a large budget can afford.
const HUGE_PAGES_FROM_BYTES: usize = 32 << 20;

/// Readable and writable memory. Whoever holds it has the only right to change it.
#[derive(Clone, Copy)]
struct Span {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: a span is plain memory; `Segment` and `Pool` decide who may touch it.
unsafe impl Send for Span {}
// SAFETY: as above.
unsafe impl Sync for Span {}

impl Span {
    fn advise(self, advice: Advice) {
        // SAFETY: the span is mapped, and callers discard its contents only while it is unused.
        let _ = unsafe { mm::madvise(self.start.as_ptr().cast(), self.len, advice) };
    }

    fn use_huge_pages(self, _wanted: bool) {
        #[cfg(target_os = "linux")]
        self.advise(if _wanted { Advice::LinuxHugepage } else { Advice::LinuxNoHugepage });
    }

    fn discard(self) {
        #[cfg(target_os = "linux")]
        self.advise(Advice::LinuxDontNeed);
        #[cfg(not(target_os = "linux"))]
        self.advise(Advice::DontNeed);
    }
}

struct Mapping(Span);

impl Mapping {
    fn new(len: usize) -> Self {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: a new anonymous mapping at an address of the system's choice aliases nothing.
        let start =
            unsafe { mm::mmap_anonymous(std::ptr::null_mut(), len, access, MapFlags::PRIVATE) }
                .unwrap_or_else(|cause| panic!("cannot map {len} bytes of memory: {cause}"));
        Self(Span { start: NonNull::new(start.cast()).expect("a mapping is not null"), len })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: every `Lease` keeps its mapping alive, so nothing refers to this one any more.
        let _ = unsafe { mm::munmap(self.0.start.as_ptr().cast(), self.0.len) };
    }
}

#[derive(Default)]
struct Stock {
    chunks: Vec<Mapping>,
    /// Segments that are free and resident, by number. The lowest are used first and the highest
    /// given back first, so that few huge pages are ever broken up.
    spare: BTreeSet<usize>,
    /// Free and not resident.
    untouched: BTreeSet<usize>,
}

impl Stock {
    fn chunk_of(&self, number: usize) -> Span {
        self.chunks[number / CHUNK_SEGMENTS].0
    }

    fn span(&self, number: usize) -> Span {
        // SAFETY: the offset lies inside the chunk.
        let start =
            unsafe { self.chunk_of(number).start.add(number % CHUNK_SEGMENTS * SEGMENT_BYTES) };
        Span { start, len: SEGMENT_BYTES }
    }
}

pub(super) struct Pool {
    accounts: Arc<Accounts>,
    huge_pages: bool,
    stock: Mutex<Stock>,
}

impl Pool {
    pub fn new(accounts: Arc<Accounts>, limit: usize) -> Self {
        Self { accounts, huge_pages: limit >= HUGE_PAGES_FROM_BYTES, stock: Mutex::default() }
    }

    pub fn take(self: &Arc<Self>, purpose: Purpose, bytes: usize) -> Segment {
        let (origin, span) = if bytes > SEGMENT_BYTES {
            let mapping = Mapping::new(bytes.next_multiple_of(4 << 10));
            let span = mapping.0;
            (Origin::Extent { _mapping: mapping }, span)
        } else {
            let (number, span) = self.take_pooled();
            (Origin::Pooled(number), span)
        };
        self.accounts.of(purpose).add(span.len as u64);
        Segment {
            span,
            shared: false,
            lease: Arc::new(Lease { pool: self.clone(), purpose, origin, span }),
        }
    }

    fn take_pooled(&self) -> (usize, Span) {
        let mut stock = self.stock.lock();
        if let Some(number) = stock.spare.pop_first() {
            self.accounts.of(Purpose::Spare).subtract(SEGMENT_BYTES as u64);
            return (number, stock.span(number));
        }
        if stock.untouched.is_empty() {
            let chunk = Mapping::new(CHUNK_SEGMENTS * SEGMENT_BYTES);
            chunk.0.use_huge_pages(self.huge_pages);
            let first = stock.chunks.len() * CHUNK_SEGMENTS;
            stock.untouched.extend(first..first + CHUNK_SEGMENTS);
            stock.chunks.push(chunk);
        }
        let number = stock.untouched.pop_first().expect("a chunk has segments");
        (number, stock.span(number))
    }

    /// Gives one spare segment back to the system, if there is one.
    pub fn trim(&self) -> bool {
        let mut stock = self.stock.lock();
        let Some(number) = stock.spare.pop_last() else { return false };
        // Otherwise the kernel would fill the hole again to make a huge page.
        stock.chunk_of(number).use_huge_pages(false);
        stock.span(number).discard();
        stock.untouched.insert(number);
        self.accounts.of(Purpose::Spare).subtract(SEGMENT_BYTES as u64);
        true
    }
}

enum Origin {
    Pooled(usize),
    Extent { _mapping: Mapping },
}

struct Lease {
    pool: Arc<Pool>,
    purpose: Purpose,
    origin: Origin,
    span: Span,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let accounts = &self.pool.accounts;
        accounts.of(self.purpose).subtract(self.span.len as u64);
        if let Origin::Pooled(number) = self.origin {
            accounts.of(Purpose::Spare).add(SEGMENT_BYTES as u64);
            self.pool.stock.lock().spare.insert(number);
        }
    }
}

/// Bytes that their one owner may change until it shares them; from then on nobody may.
pub(crate) struct Segment {
    span: Span,
    shared: bool,
    lease: Arc<Lease>,
}

impl Segment {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the lease keeps the span mapped, and mapped memory is initialised. It changes
        // only through `bytes_mut`, which needs the only handle, exclusively.
        unsafe { slice::from_raw_parts(self.span.start.as_ptr(), self.span.len) }
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        assert!(!self.shared, "a shared segment is read-only");
        // SAFETY: a segment that was never shared has no other handle.
        unsafe { slice::from_raw_parts_mut(self.span.start.as_ptr(), self.span.len) }
    }

    pub fn share(&mut self) -> Self {
        self.shared = true;
        Self { span: self.span, shared: true, lease: self.lease.clone() }
    }
}

/// Hints that the first of `items` will be read soon.
#[inline]
pub(crate) fn prefetch<T>(_items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_items.as_ptr().cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults and changes nothing.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _items.as_ptr(), options(nostack, readonly, preserves_flags));
    }
}
