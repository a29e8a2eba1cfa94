//! Scans of a row. A scan runs through complete leaves and stops at the first range that memory
//! does not know whole: a hole, which the caller fills from the runs with the lock released.

use super::directory::Fence;
use super::index::{Slot, Target};
use super::leaf::Marked;
use super::log::{Area, Log};
use super::rebuild::{Piece, Room, carried_over, is_needed};
use super::record::{COMPLETE, Record};
use super::{Table, find};
use crate::row::{Cell, RowKey, Sink};

/// A key range of which memory knows at most some cells.
#[derive(Default)]
pub(crate) struct Hole {
    fence: Fence,
    /// Where the scan stands.
    pub from: Fence,
    /// The first key after the range.
    pub until: Option<Fence>,
    /// A copy of the range's leaf, and whether it is mutable.
    leaf: Option<(Vec<u8>, bool)>,
    /// Whether memory holds nothing of the row.
    pub is_whole_row: bool,
}

/// What the runs hold in a hole, from its start.
#[derive(Default)]
pub(crate) struct Filling {
    /// Live cells in order, encoded.
    pub cells: Vec<u8>,
    /// The first key that was not read, if reading stopped inside the hole.
    pub stopped_at: Option<Fence>,
}

impl Hole {
    fn entries(&self) -> impl Iterator<Item = Marked<'_>> {
        self.leaf.iter().flat_map(|(record, is_mutable)| carried_over(Record(record), *is_mutable))
    }

    /// The cells of memory laid over those of the runs, as far as the filling goes.
    fn merged<'a>(&'a self, filling: &'a Filling) -> impl Iterator<Item = Marked<'a>> {
        let is_filled = |entry: &Marked| {
            entry.cell.key >= self.from.as_slice()
                && filling.stopped_at.as_ref().is_none_or(|end| entry.cell.key < end.as_slice())
        };
        let mut newer = self.entries().filter(is_filled).peekable();
        let mut older = Cell::read_all(&filling.cells).peekable();
        std::iter::from_fn(move || {
            let next_key = newer.peek().map(|entry| entry.cell.key);
            if let Some(cell) = older.next_if(|cell| next_key.is_none_or(|key| cell.key < key)) {
                return Some(Marked { cell, marks: 0 });
            }
            older.next_if(|cell| Some(cell.key) == next_key);
            newer.next()
        })
    }

    /// Offers the filled range. Returns where the scan goes on, unless it is over.
    pub fn offer(&self, filling: &Filling, sink: &mut Sink) -> Option<Fence> {
        let has_room = self.merged(filling).all(|entry| sink.offer(&entry.cell));
        filling.stopped_at.as_ref().or(self.until.as_ref()).filter(|_| has_room).cloned()
    }
}

enum Step {
    /// The leaf had no live cell.
    Empty,
    Offered,
    SinkFull,
    Hole(Option<(Vec<u8>, bool)>),
}

#[inline]
fn scan_leaf(log: &Log, slot: Option<&mut Slot>, from: &[u8], sink: &mut Sink) -> Step {
    let Some(slot) = slot else { return Step::Hole(None) };
    let record = log.record(slot.address());
    if !record.has(COMPLETE) {
        return Step::Hole(Some((record.0.to_vec(), log.is_mutable(slot.address()))));
    }
    slot.set_referenced(true);
    let leaf = record.leaf();
    let mut step = Step::Empty;
    for cell in leaf.values(leaf.lower_bound(from)) {
        if !sink.offer(&Cell::read(cell)) {
            return Step::SinkFull;
        }
        step = Step::Offered;
    }
    step
}

impl Table {
    /// Offers the cells from `from` on, until the row ends, the sink is full, or a hole is met.
    #[inline]
    pub fn scan(&mut self, row: RowKey, from: &[u8], sink: &mut Sink) -> Option<Hole> {
        let whole_row = || Hole { from: Fence::from_slice(from), ..Hole::default() };
        let Some(slot) = find(&mut self.index, &self.log, &self.directories, row) else {
            return Some(Hole { is_whole_row: true, ..whole_row() });
        };
        match slot.target() {
            Target::Directory(id) => self.scan_directory(id, from, sink),
            Target::Record(_) => match scan_leaf(&self.log, Some(slot), from, sink) {
                Step::Hole(leaf) => Some(Hole { leaf, ..whole_row() }),
                _ => None,
            },
        }
    }

    fn scan_directory(&mut self, id: usize, from: &[u8], sink: &mut Sink) -> Option<Hole> {
        let directory = &mut self.directories[id];
        let mut all_empty = from <= directory.empty_before.as_slice();
        let from = if all_empty { directory.empty_before.clone() } else { Fence::from_slice(from) };
        let (mut hole, mut empty_before) = (None, None);
        let mut ranges = directory.ranges_from(&from);
        while let Some((fence, slot)) = ranges.next() {
            if all_empty && *fence > from {
                empty_before = Some(fence);
            }
            match scan_leaf(&self.log, slot.as_mut(), &from, sink) {
                Step::Empty => {}
                Step::Offered => all_empty = false,
                Step::SinkFull => break,
                Step::Hole(leaf) => {
                    let until = ranges.next().map(|(next, _)| next.clone());
                    let (fence, from) = (fence.clone(), fence.max(&from).clone());
                    hole = Some(Hole { fence, from, until, leaf, is_whole_row: false });
                    break;
                }
            }
        }
        let empty_before = empty_before.cloned();
        drop(ranges);
        if let Some(fence) = empty_before {
            directory.empty_before = fence;
        }
        hole
    }

    /// Keeps a filled range. The table must not have changed since the scan met the hole.
    pub fn fill(&mut self, row: RowKey, hole: &Hole, filling: &Filling) {
        self.revision += 1;
        let spot = self.locate(row, &hole.from, false);
        let known: Vec<Marked> = hole.entries().collect();
        let filled: Vec<Marked> = hole.merged(filling).filter(is_needed).collect();
        let first_from = |key: &[u8]| known.partition_point(|entry| entry.cell.key < key);

        let before = (hole.fence < hole.from).then(|| Piece {
            fence: &hole.fence,
            flags: 0,
            entries: &known[..first_from(&hole.from)],
        });
        let complete = Piece { fence: &hole.from, flags: COMPLETE, entries: &filled };
        let after = (filling.stopped_at.as_ref()).map(|end| Piece {
            fence: end,
            flags: 0,
            entries: &known[first_from(end)..],
        });
        let pieces: Vec<Piece> = [before, Some(complete), after].into_iter().flatten().collect();

        // Changes that the runs lack must stay until a later flush, so they cannot be on probation.
        let is_clean = spot.leaf.is_none_or(|leaf| self.log.is_clean(leaf));
        let area = if is_clean { Area::Probation } else { Area::Mutable };
        self.install(row, spot, &pieces, area, Room::Exact);

        // The leaves may be evicted at once, but that the row is empty so far need not be lost.
        let end = filling.stopped_at.as_ref().or(hole.until.as_ref());
        if let (Some(id), Some(end)) = (spot.directory, end)
            && hole.from <= self.directories[id].empty_before
            && filled.iter().all(|entry| entry.cell.is_tombstone())
        {
            self.directories[id].empty_before = end.clone();
        }
    }
}
