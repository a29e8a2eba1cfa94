//! Makes the system's allocator return what the engine frees. Left alone, glibc keeps about as much
//! again as the budget, in an arena for each thread that ever sorted a flush or built a filter.

/// Fixes the sizes from which blocks are mapped and arenas shrink, which otherwise rise to 32 MiB
/// and more. This holds for the whole process.
pub(super) fn limit_hoarding() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set tunables, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 512 << 10);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 20);
    }
}

/// Returns the free pages between small blocks.
pub(super) fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only free memory, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
