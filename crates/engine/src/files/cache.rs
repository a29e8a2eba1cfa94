//! Pages of remote files, shared by the stores of a slot. Local files need no cache of ours.

use super::FileId;
use crate::budget::{Budget, Charge, Purpose};
use quick_cache::{Weighter, sync::Cache};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::{io, sync::Arc};

/// One part in this many of the budget may hold pages.
const BUDGET_PARTS: usize = 12;
const PAGE_BYTES: u64 = 16 << 10;

/// File names are random already, and a seeded run must evict the same pages each time.
type FixedHasher = BuildHasherDefault<DefaultHasher>;

struct Page {
    bytes: Vec<u8>,
    _charge: Charge,
}

#[derive(Clone)]
struct ByLength;

impl Weighter<(FileId, u64), Arc<Page>> for ByLength {
    fn weight(&self, _: &(FileId, u64), page: &Arc<Page>) -> u64 {
        page.bytes.len() as u64 + 128
    }
}

pub(crate) struct PageCache(Cache<(FileId, u64), Arc<Page>, ByLength, FixedHasher>);

impl PageCache {
    /// Fills `into` from cached pages, or with one fetch of the pages around it.
    pub(super) fn read(
        budget: &Budget,
        (file, file_len): (FileId, u64),
        offset: u64,
        into: &mut [u8],
        fetch: impl Fn(u64, &mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        // Long reads are scans, which would only push out what is hot.
        if into.len() as u64 >= PAGE_BYTES {
            return fetch(offset, into);
        }
        let cache = &budget.page_cache.get_or_init(|| Self::new(budget)).0;
        let end = offset + into.len() as u64;
        let numbers = offset / PAGE_BYTES..end.div_ceil(PAGE_BYTES);
        let start = numbers.start * PAGE_BYTES;
        let cached: Option<Vec<_>> = numbers.clone().map(|n| cache.get(&(file, n))).collect();
        let pages = match cached {
            Some(pages) => pages,
            None => {
                let mut bytes =
                    vec![0; ((numbers.end * PAGE_BYTES).min(file_len) - start) as usize];
                fetch(start, &mut bytes)?;
                let keep = |(number, bytes): (u64, &[u8])| {
                    let _charge = budget.charge(Purpose::Transfer, bytes.len());
                    let page = Arc::new(Page { bytes: bytes.to_vec(), _charge });
                    cache.insert((file, number), page.clone());
                    page
                };
                numbers.zip(bytes.chunks(PAGE_BYTES as usize)).map(keep).collect()
            }
        };
        let (mut skip, mut rest) = ((offset - start) as usize, into);
        for page in pages {
            let part = &page.bytes[std::mem::take(&mut skip)..];
            let head = rest.split_off_mut(..part.len().min(rest.len())).expect("in range");
            head.copy_from_slice(&part[..head.len()]);
        }
        Ok(())
    }

    fn new(budget: &Budget) -> Self {
        let bytes = (budget.limit() / BUDGET_PARTS) as u64;
        let pages = (bytes / PAGE_BYTES) as usize + 1;
        Self(Cache::with(pages, bytes, ByLength, FixedHasher::new(), Default::default()))
    }

    pub(super) fn forget(budget: &Budget, file: FileId) {
        if let Some(cache) = budget.page_cache.get() {
            cache.0.retain(|(cached, _), _| *cached != file);
        }
    }
}
