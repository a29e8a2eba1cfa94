//! Reads. Memory and the filters answer under the lock. Otherwise the reader pins the state's runs,
//! lets go of the lock for the I/O, and keeps what it read only if nothing changed meanwhile.

use super::Store;
use super::core::{Core, Inner, State};
use crate::counters::Tally;
use crate::memory::{Fence, Filling, Hole, Table};
use crate::row::{Cell, RowKey, Sink};
use crate::run::Target;
use crate::version::{Filters, StateRuns};
use crate::{Parts, Result, Row, ScanLimit, Scanned, Shape};
use parking_lot::MutexGuard;

const DEFAULT_BYPASS_HIT_RATIO: f64 = 0.1;
/// However much a scan asks for, it loads no more at once.
const MAX_LOAD_BYTES: usize = 256 << 10;

impl Store {
    /// Appends a value row's value to `out`. Returns whether there is one.
    #[inline]
    pub fn get(&self, row: Row, out: &mut Vec<u8>) -> Result<bool> {
        self.core.read_point(row, Shape::Value, &[], |value| out.extend_from_slice(value))
    }

    /// Appends the value of a map's cell to `out`. Returns whether there is one.
    #[inline]
    pub fn get_cell(&self, row: Row, cell: &[u8], out: &mut Vec<u8>) -> Result<bool> {
        self.core.read_point(row, Shape::Map, cell, |value| out.extend_from_slice(value))
    }

    /// Whether a map has a cell.
    #[inline]
    pub fn contains_cell(&self, row: Row, cell: &[u8]) -> Result<bool> {
        self.core.read_point(row, Shape::Map, cell, |_| {})
    }

    /// Whether a map or list has no cell.
    #[inline]
    pub fn is_empty(&self, row: Row) -> Result<bool> {
        let nothing = ScanLimit { cells: 0, bytes: 0 };
        Ok(!self.scan(row, None, nothing, Parts::Keys, &mut Vec::new())?.more)
    }

    /// Appends a batch of the cells of a map or list to `out`, in order, starting after a cell key.
    #[inline]
    pub fn scan(
        &self,
        row: Row,
        after: Option<&[u8]>,
        limit: ScanLimit,
        parts: Parts,
        out: &mut Vec<u8>,
    ) -> Result<Scanned> {
        let mut from = Fence::new();
        if let Some(after) = after {
            from.extend_from_slice(after);
            from.push(0);
        }
        let (core, key) = (&*self.core, RowKey::from(row));
        let mut inner = core.lock_for(row, &[Shape::Map, Shape::List])?;
        let (table, state) = inner.parts(key);
        let mut sink = Sink::new(out, limit, parts, state.shape, &core.lifetimes);
        state.figures.reads += 1;
        match table.scan(key, &from, &mut sink) {
            None => state.admission.hits += 1,
            Some(hole) if hole.is_whole_row && state.lacks_row(key) => {}
            Some(hole) => core.scan_runs(inner, key, hole, limit, &mut sink)?,
        }
        Ok(sink.scanned)
    }
}

impl Inner {
    #[inline]
    pub fn parts(&mut self, row: RowKey) -> (&mut Table, &mut State) {
        (&mut self.table, &mut self.states[usize::from(row.state)])
    }
}

#[inline]
fn target<'a>(row: RowKey<'a>, cell: &'a [u8]) -> Target<'a> {
    Target { place: row.place, row: row.key, cell }
}

impl State {
    /// Whether it is proven, with no look at the filters, that no run holds the row.
    #[inline]
    pub fn is_known_to_lack(&mut self, row: RowKey) -> bool {
        self.runs.slices.is_empty() || self.absences.holds(row.place)
    }

    /// As `lacks_row`, for a write, which is right whatever the answer and so need not always ask.
    #[inline]
    pub fn seems_to_lack(&mut self, row: RowKey) -> bool {
        self.is_known_to_lack(row)
            || self.absences.is_worth_asking() && self.ask_filters(row, &mut 0)
    }

    /// Whether it is proven, with no I/O, that no run holds the row.
    #[inline]
    fn lacks_row(&mut self, row: RowKey) -> bool {
        let mut skips = 0;
        let lacks = self.is_known_to_lack(row) || self.ask_filters(row, &mut skips);
        self.figures.filter_skips += skips;
        lacks
    }

    fn ask_filters(&mut self, row: RowKey, skips: &mut u64) -> bool {
        self.figures.probes += 1;
        let lacks = !self.runs.may_hold_row(&target(row, &[]), self.row_filters, skips);
        self.absences.note(row.place, lacks);
        lacks
    }

    #[inline]
    fn lacks_cell(&mut self, row: RowKey, cell: &[u8], filters: Filters) -> bool {
        self.figures.probes += 1;
        let skips = &mut self.figures.filter_skips;
        !self.runs.may_hold_cell(self.shape, &target(row, cell), filters, skips)
    }

    fn count(&mut self, tally: Tally) {
        self.figures.file_reads += tally.file_reads;
        self.figures.filter_skips += tally.filter_skips;
        self.figures.loaded_bytes += tally.loaded_bytes;
    }
}

impl Core {
    #[inline(always)]
    fn read_point(
        &self,
        row: Row,
        shape: Shape,
        cell: &[u8],
        take: impl FnOnce(&[u8]),
    ) -> Result<bool> {
        let key = RowKey::from(row);
        let mut inner = self.lock_for(row, &[shape])?;
        let (table, state) = inner.parts(key);
        state.figures.reads += 1;
        if let Some(known) =
            if shape == Shape::Value { table.value(key) } else { table.cell(key, cell) }
        {
            state.admission.hits += 1;
            return Ok(known.is_visible(&self.lifetimes).then(|| take(known.value)).is_some());
        }
        let filters = Filters(self.options.point_filters);
        let is_absent = match shape {
            Shape::Value => state.lacks_row(key),
            // The write that usually follows has to ask for the row anyway.
            _ if !table.holds(key) && filters == state.row_filters && state.lacks_row(key) => true,
            _ => state.lacks_cell(key, cell, filters),
        };
        if is_absent { Ok(false) } else { self.read_point_from_runs(inner, key, cell, take) }
    }

    #[inline(never)]
    fn read_point_from_runs(
        &self,
        mut inner: MutexGuard<Inner>,
        row: RowKey,
        key: &[u8],
        take: impl FnOnce(&[u8]),
    ) -> Result<bool> {
        let (table, state) = inner.parts(row);
        let (revision, runs, shape) = (table.revision, state.runs.clone(), state.shape);
        drop(inner);

        let mut tally = Tally::default();
        let mut found =
            runs.find(shape, &target(row, key), Filters(self.options.point_filters), &mut tally)?;
        found.take_if(|found| !found.cell().is_visible(&self.lifetimes));
        found.as_mut().map(|found| found.resolve(&mut tally)).transpose()?;
        let cell = found.as_ref().map_or(Cell::tombstone(key), |found| found.cell());
        tally.loaded_bytes = cell.value.len() as u64;
        if found.is_some() {
            take(cell.value);
        }

        let mut inner = self.lock()?;
        let (table, state) = inner.parts(row);
        state.count(tally);
        state.misses += u64::from(tally.file_reads > 0);
        let is_wanted = shape != Shape::Value || self.options.value_cache;
        if is_wanted && table.revision == revision && self.admits(state, cell.value.len()) {
            if shape == Shape::Value {
                table.cache_value(row, &cell)
            } else {
                table.cache_cell(row, cell)
            }
            self.after_load(inner);
        }
        Ok(found.is_some())
    }

    fn admits(&self, state: &mut State, bytes: usize) -> bool {
        // While there is free memory, keeping a row displaces nothing.
        let default =
            if self.files.counters.evictions.get() == 0 { -1.0 } else { DEFAULT_BYPASS_HIT_RATIO };
        let is_admitted = state.admission.admit(self.options.bypass_hit_ratio.unwrap_or(default));
        state.figures.bypassed += u64::from(!is_admitted);
        is_admitted && bytes <= self.budget().limit() / 16 && !self.budget().is_exceeded()
    }

    #[inline(never)]
    fn scan_runs<'a>(
        &'a self,
        mut inner: MutexGuard<'a, Inner>,
        row: RowKey,
        mut hole: Hole,
        limit: ScanLimit,
        sink: &mut Sink,
    ) -> Result<()> {
        let mut is_counted = false;
        loop {
            let (table, state) = inner.parts(row);
            let (revision, runs, filters) = (table.revision, state.runs.clone(), state.row_filters);
            drop(inner);

            let mut tally = Tally::default();
            let filling = self.read_hole(&runs, row, &hole, limit, filters, &mut tally)?;
            let rest = hole.offer(&filling, sink);
            drop(runs);

            inner = self.lock()?;
            let (table, state) = inner.parts(row);
            state.count(tally);
            state.misses +=
                u64::from(tally.file_reads > 0 && !std::mem::replace(&mut is_counted, true));
            if state.options.keep_whole_maps
                && table.revision == revision
                && self.admits(state, filling.cells.len())
            {
                table.fill(row, &hole, &filling);
                self.after_load(inner);
                inner = self.lock()?;
            }
            match rest.and_then(|from| inner.table.scan(row, &from, sink)) {
                Some(next) => hole = next,
                None => return Ok(()),
            }
        }
    }

    /// Reads at least what the scan asks for, and enough that a small row comes whole.
    fn read_hole(
        &self,
        runs: &StateRuns,
        row: RowKey,
        hole: &Hole,
        limit: ScanLimit,
        filters: Filters,
        tally: &mut Tally,
    ) -> Result<Filling> {
        let least_bytes = self.options.geometry.load_bytes;
        let most_bytes = limit.bytes.min(MAX_LOAD_BYTES).min(self.budget().limit() / 32);
        let mut merge = runs.open_row(&target(row, &hole.from), filters, tally)?;
        let (mut filling, mut count) = (Filling::default(), 0);
        while merge.next_cell()? {
            let (cell, _) = merge.stored_cell();
            if hole.until.as_ref().is_some_and(|until| cell.key >= until.as_slice()) {
                break;
            }
            if !cell.is_visible(&self.lifetimes) {
                self.files.status.check()?;
                continue;
            }
            let bytes = filling.cells.len();
            if bytes >= least_bytes.max(1) && (count > limit.cells || bytes >= most_bytes) {
                filling.stopped_at = Some(Fence::from_slice(cell.key));
                break;
            }
            merge.resolve()?;
            merge.cell().push(&mut filling.cells);
            count += 1;
        }
        tally.file_reads += merge.file_reads();
        tally.loaded_bytes += filling.cells.len() as u64;
        Ok(filling)
    }
}
