//! The segments of one store, and which of them may change, await their flush, or may be evicted.
//!
//! A page is mutable in the epoch in which it was opened, frozen until that epoch is flushed, and
//! clean afterwards. Whatever a clean page says, the runs say too.

use super::record::{ALIGNMENT, DEAD, FLAGS_AT, Record};
use crate::budget::{Budget, Purpose, SEGMENT_BYTES, Segment};
use slab::Slab;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

const OFFSET_BITS: u32 = (SEGMENT_BYTES / ALIGNMENT).ilog2();
pub(super) const ADDRESS_BITS: u32 = 35;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Address(pub u64);

impl Address {
    #[inline]
    pub fn new(page: usize, offset: usize) -> Self {
        Self(((page << OFFSET_BITS) | (offset / ALIGNMENT)) as u64)
    }

    #[inline]
    fn page(self) -> usize {
        (self.0 >> OFFSET_BITS) as usize
    }

    #[inline]
    fn offset(self) -> usize {
        (self.0 as usize & ((1 << OFFSET_BITS) - 1)) * ALIGNMENT
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    /// Changes.
    Mutable,
    /// Rows just read from disk, which go first unless they are read again.
    Probation,
    /// Flushed rows, and rows that were read again.
    Kept,
}

pub(super) struct Page {
    segment: Segment,
    /// Zero for a page that was born clean.
    epoch: u64,
    tick: u64,
    area: Area,
    used: u32,
    live_bytes: u32,
    live_values: u32,
}

impl Page {
    pub fn records(&self) -> &[u8] {
        &self.segment.bytes()[..self.used as usize]
    }

    fn size(&self) -> usize {
        self.segment.bytes().len()
    }

    fn is_sparse(&self) -> bool {
        (self.live_bytes as usize) < self.size() / 2
    }
}

/// A frozen page, which its flush reads with no lock.
pub(crate) struct SharedPage {
    segment: Segment,
    used: usize,
}

impl SharedPage {
    pub fn records(&self) -> &[u8] {
        &self.segment.bytes()[..self.used]
    }
}

/// Pages by age.
#[derive(Default)]
struct Queue {
    pages: BTreeMap<u64, usize>,
    bytes: usize,
}

pub(super) struct Log {
    budget: Arc<Budget>,
    pages: Slab<Page>,
    queues: [Queue; 3],
    tails: [Option<usize>; 3],
    /// One queue per epoch, oldest first.
    frozen: VecDeque<Queue>,
    /// Mutable pages that were half dead when last seen, with their ticks.
    sparse: VecDeque<(usize, u64)>,
    mutable_live_bytes: usize,
    pub epoch: u64,
    pub flushed_epoch: u64,
    /// The value rows in clean pages.
    pub clean_values: u64,
    /// Set when a page is opened: the budget needs a look.
    pub grew: bool,
}

impl Log {
    pub fn new(budget: Arc<Budget>) -> Self {
        Self {
            budget,
            pages: Slab::new(),
            queues: Default::default(),
            tails: [None; 3],
            frozen: VecDeque::new(),
            sparse: VecDeque::new(),
            mutable_live_bytes: 0,
            epoch: 1,
            flushed_epoch: 0,
            clean_values: 0,
            grew: false,
        }
    }

    #[inline(always)]
    pub fn record(&self, address: Address) -> Record<'_> {
        Record::at(&self.pages[address.page()].segment.bytes()[address.offset()..])
    }

    /// The flags and body of a record, if it may change in place.
    #[inline(always)]
    pub fn edit(&mut self, address: Address) -> Option<(&mut u8, &mut [u8])> {
        let page = &mut self.pages[address.page()];
        (page.epoch == self.epoch)
            .then(|| Record::edit(&mut page.segment.bytes_mut()[address.offset()..]))
    }

    #[inline]
    pub fn is_mutable(&self, address: Address) -> bool {
        self.pages[address.page()].epoch == self.epoch
    }

    pub fn is_clean(&self, address: Address) -> bool {
        self.pages[address.page()].epoch <= self.flushed_epoch
    }

    /// Space for a record of `size`, which the caller must fill at once.
    #[inline]
    pub fn append(&mut self, area: Area, size: usize, is_value: bool) -> (Address, &mut [u8]) {
        let fits = |tail: &usize| self.pages[*tail].used as usize + size <= SEGMENT_BYTES;
        let id = self.tails[area as usize].filter(fits).unwrap_or_else(|| self.open(area, size));
        let page = &mut self.pages[id];
        let offset = page.used as usize;
        page.used += size as u32;
        page.live_bytes += size as u32;
        page.live_values += u32::from(is_value);
        match area {
            Area::Mutable => self.mutable_live_bytes += size,
            _ => self.clean_values += u64::from(is_value),
        }
        (Address::new(id, offset), &mut page.segment.bytes_mut()[offset..offset + size])
    }

    #[cold]
    fn open(&mut self, area: Area, size: usize) -> usize {
        let (segment, tick) = (self.budget.segment(Purpose::Segments, size), self.budget.tick());
        let epoch = if area == Area::Mutable { self.epoch } else { 0 };
        let page = Page { segment, epoch, tick, area, used: 0, live_bytes: 0, live_values: 0 };
        let queue = &mut self.queues[area as usize];
        queue.bytes += page.size();
        let id = self.pages.insert(page);
        assert!(id < 1 << (ADDRESS_BITS - OFFSET_BITS), "a store holds at most 256 GiB in memory");
        queue.pages.insert(tick, id);
        self.grew = true;
        if size <= SEGMENT_BYTES
            && let Some(full) = self.tails[area as usize].replace(id)
        {
            self.review(full, false);
        }
        id
    }

    /// Notes that nothing points to a record any more.
    #[inline]
    pub fn release(&mut self, address: Address) {
        let record = self.record(address);
        let (size, is_value) = (record.0.len(), record.is_value());
        let page = &mut self.pages[address.page()];
        let was_sparse = page.is_sparse();
        page.live_bytes -= size as u32;
        page.live_values -= u32::from(is_value);
        if page.epoch == self.epoch {
            page.segment.bytes_mut()[address.offset() + FLAGS_AT] |= DEAD;
            self.mutable_live_bytes -= size;
        } else if page.epoch <= self.flushed_epoch {
            self.clean_values -= u64::from(is_value);
        } else {
            return;
        }
        if self.tails[page.area as usize] != Some(address.page()) {
            self.review(address.page(), was_sparse);
        } else if address.offset() + size == page.used as usize {
            // The newest record died, as one does that is read and then changed.
            page.used = address.offset() as u32;
        }
    }

    /// Frees a page that is all dead, and remembers a mutable one that has become half dead.
    #[inline]
    fn review(&mut self, id: usize, was_sparse: bool) {
        let page = &self.pages[id];
        if page.live_bytes == 0 {
            self.remove(id);
        } else if !was_sparse && page.is_sparse() && page.epoch == self.epoch {
            self.sparse.push_back((id, page.tick));
        }
    }

    /// Frees a mutable or clean page to which nothing points.
    pub fn remove(&mut self, id: usize) {
        self.retire(id);
        self.pages.remove(id);
    }

    /// Takes a page out of every queue and count, but leaves it readable until it is removed.
    pub fn retire(&mut self, id: usize) {
        let page = &mut self.pages[id];
        let queue = &mut self.queues[page.area as usize];
        if queue.pages.remove(&page.tick).is_none() {
            return;
        }
        queue.bytes -= page.size();
        self.tails[page.area as usize].take_if(|tail| *tail == id);
        match page.area {
            Area::Mutable => self.mutable_live_bytes -= page.live_bytes as usize,
            _ => self.clean_values -= u64::from(page.live_values),
        }
    }

    pub fn share(&mut self, id: usize) -> SharedPage {
        let page = &mut self.pages[id];
        SharedPage { segment: page.segment.share(), used: page.used as usize }
    }

    /// A half-dead mutable page, while the mutable area as a whole holds much garbage.
    pub fn next_sparse(&mut self) -> Option<usize> {
        let bytes = self.bytes(Area::Mutable);
        let allowed = (bytes / 4).max(4 * SEGMENT_BYTES);
        while let Some(&(id, tick)) = self.sparse.front() {
            let exists = self.pages.get(id).is_some_and(|page| page.tick == tick);
            if exists && bytes - self.mutable_live_bytes <= allowed {
                break;
            }
            self.sparse.pop_front();
            if exists {
                return Some(id);
            }
        }
        None
    }

    /// Ends the epoch, in constant time.
    pub fn freeze(&mut self) {
        self.frozen.push_back(std::mem::take(&mut self.queues[Area::Mutable as usize]));
        self.tails[Area::Mutable as usize] = None;
        self.sparse.clear();
        self.mutable_live_bytes = 0;
        self.epoch += 1;
    }

    pub fn share_oldest_frozen(&mut self) -> Vec<SharedPage> {
        let ids: Vec<usize> = self.frozen[0].pages.values().copied().collect();
        ids.into_iter().map(|id| self.share(id)).collect()
    }

    /// Makes the oldest frozen epoch clean.
    pub fn mark_flushed(&mut self) {
        let mut flushed = self.frozen.pop_front().expect("an epoch is frozen");
        self.flushed_epoch += 1;
        let kept = &mut self.queues[Area::Kept as usize];
        for (tick, id) in std::mem::take(&mut flushed.pages) {
            let page = &mut self.pages[id];
            if page.live_bytes == 0 {
                self.pages.remove(id);
                continue;
            }
            page.area = Area::Kept;
            kept.bytes += page.size();
            kept.pages.insert(tick, id);
            self.clean_values += u64::from(page.live_values);
        }
    }

    pub fn bytes(&self, area: Area) -> usize {
        self.queues[area as usize].bytes
    }

    pub fn frozen_bytes(&self) -> usize {
        self.frozen.iter().map(|queue| queue.bytes).sum()
    }

    /// The pages of each epoch that is not flushed, oldest epoch first.
    pub fn unflushed(&self) -> impl Iterator<Item = impl Iterator<Item = &Page>> {
        let queues = self.frozen.iter().chain([&self.queues[Area::Mutable as usize]]);
        queues.map(|queue| queue.pages.values().map(|id| &self.pages[*id]))
    }

    /// The oldest page of an area that is not older than `tick`, with its tick.
    pub fn oldest(&self, area: Area, tick: u64) -> Option<(u64, usize)> {
        self.queues[area as usize].pages.range(tick..).next().map(|(tick, id)| (*tick, *id))
    }

    /// The oldest clean page that is not older than `tick`.
    pub fn oldest_clean(&self, tick: u64) -> Option<(u64, usize)> {
        [Area::Probation, Area::Kept].into_iter().filter_map(|area| self.oldest(area, tick)).min()
    }

    pub fn page(&self, id: usize) -> Option<&Page> {
        self.pages.get(id)
    }
}
