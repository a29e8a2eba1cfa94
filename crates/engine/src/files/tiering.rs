//! Moves files between the local disk and remote storage.
//!
//! A local copy is dropped only against a copy in the store's own folder, or one that the ledger
//! vouches for. Cold files leave a little before the disk is short, so that new ones fit.

use super::data_file::Place;
use super::writer::Destination;
use super::{DataFile, Files, PageCache, Tier};
use crate::{Error, Result};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

const WRITE_ATTEMPTS: u32 = 5;
const MAX_HEADROOM_BYTES: u64 = 256 << 20;
/// A remote read costs about as much as downloading this many bytes.
const REMOTE_READ_BYTES: u64 = 256 << 10;
/// A remote file displaces a local one only if it is this much hotter, so that they do not take turns.
const DISPLACING_FACTOR: f64 = 8.0;

impl Files {
    /// The local space that may still be used; negative if too much is.
    fn room(&self) -> i128 {
        let free = self.folder().ok().and_then(|folder| folder.disk.free_bytes(&folder.path).ok());
        let by_reserve = i128::from(free.unwrap_or(0)) - i128::from(self.reserve_bytes);
        let by_quota = |quota| i128::from(quota) - i128::from(self.budget.local_bytes.get());
        self.quota_bytes.map_or(by_reserve, |quota| by_reserve.min(by_quota(quota)))
    }

    fn has_room(&self, bytes: u64) -> bool {
        !self.tiering || self.room() >= bytes.into()
    }

    /// Backs off. If the store has stopped, that is the error: a cancel makes I/O fail too.
    pub(super) fn pause_before_retry(&self, attempt: u32) -> Result<()> {
        // Seeded runs are simulations, whose storage does not heal with time.
        if self.seeded.is_none() && attempt > 1 {
            thread::sleep(Duration::from_millis(25 << attempt));
        }
        self.status.check()
    }

    /// Runs `write` for about `bytes` on the local disk, or remotely if the disk is short or fails.
    pub fn write_somewhere<T>(
        &self,
        bytes: u64,
        mut write: impl FnMut(Tier) -> Result<T>,
    ) -> Result<T> {
        let mut tier = if self.has_room(bytes) { Tier::Local } else { Tier::Remote };
        let mut attempt = 1;
        loop {
            match write(tier) {
                Err(Error::Io { .. }) if attempt < WRITE_ATTEMPTS => {
                    self.pause_before_retry(attempt)?
                }
                result => return result,
            }
            attempt += 1;
            tier = if self.tiering { Tier::Remote } else { Tier::Local };
        }
    }

    /// Moves one file if one should move, or downloads up to `streams` at once. `wanted` are the
    /// store's files, newest first.
    pub fn rebalance(&self, wanted: &[Arc<DataFile>], streams: usize) -> Result<bool> {
        let check = || self.status.check();
        let density = |file: &&Arc<DataFile>| file.heat.get() as f64 / file.info.len as f64;
        let by_density = |a: &&Arc<DataFile>, b: &&Arc<DataFile>| density(a).total_cmp(&density(b));
        let headroom = self.quota_bytes.map_or(u64::MAX, |quota| quota / 4).min(MAX_HEADROOM_BYTES);
        let room = if self.tiering { self.room() - i128::from(headroom) } else { i128::MAX };
        let coldest = wanted.iter().rev().filter(|file| file.is_local()).min_by(by_density);
        let remote = || wanted.iter().filter(|file| !file.is_local());
        // Compaction and the loading of filters wait for a download, so one that cannot come is called off.
        let call_off = || remote().for_each(|file| file.awaits_download.store(false, Relaxed));
        if room < 0 {
            call_off();
            return coldest.map_or(Ok(false), |file| file.offload(&check).map(|()| true));
        }

        let is_hot = |file: &&Arc<DataFile>| file.heat.get() * REMOTE_READ_BYTES >= file.info.len;
        let hottest = remote().filter(is_hot).max_by(by_density);
        let restored = remote().filter(|file| {
            file.awaits_download.load(Relaxed) && hottest.is_none_or(|hot| !Arc::ptr_eq(hot, file))
        });
        let mut room_left = room;
        let takes_room = |file: &&Arc<DataFile>| {
            let fits = room_left >= file.info.len.into();
            room_left -= if fits { file.info.len.into() } else { 0 };
            fits
        };
        let coming: Vec<_> =
            hottest.into_iter().chain(restored).filter(takes_room).take(streams).collect();
        if let Some((first, others)) = coming.split_first() {
            return thread::scope(|scope| {
                let others: Vec<_> =
                    others.iter().map(|file| scope.spawn(|| file.download(&check))).collect();
                let outcome = first.download(&check);
                let others =
                    others.into_iter().map(|it| it.join().unwrap_or_else(|p| resume_unwind(p)));
                others.fold(outcome, Result::and).map(|()| true)
            });
        }
        call_off();
        let local_bytes: u64 = wanted.iter().filter(|f| f.is_local()).map(|f| f.info.len).sum();
        match (hottest, coldest) {
            (Some(hot), Some(cold))
                if density(&hot) > DISPLACING_FACTOR * density(&cold)
                    && room + i128::from(local_bytes) >= hot.info.len.into() =>
            {
                cold.offload(&check).map(|()| true)
            }
            _ => Ok(false),
        }
    }
}

impl DataFile {
    fn copy_to(self: &Arc<Self>, tier: Tier, check: &dyn Fn() -> Result<()>) -> Result<Place> {
        let mut destination = Destination::create(&self.files, self.info.id, tier)?;
        self.stream(check, |bytes| destination.append(&self.files, bytes))?;
        destination.finish(&self.files)
    }

    /// Makes `place` the nearest copy.
    fn move_to(&self, place: Place) {
        if matches!(place, Place::Local(_)) {
            self.files.counters.download_bytes.add(self.info.len);
            PageCache::forget(&self.files.budget, self.info.id);
        }
        self.awaits_download.store(false, Relaxed);
        let mut places = self.places.lock();
        let before = std::mem::replace(&mut places.nearest, place);
        if let Place::Own(copy) = &before {
            places.spare = Some(copy.clone());
        }
        drop(places);
    }

    fn download(self: &Arc<Self>, check: &dyn Fn() -> Result<()>) -> Result<()> {
        let _moving = self.moving.lock();
        if !self.is_local() {
            self.move_to(self.copy_to(Tier::Local, check)?);
        }
        Ok(())
    }

    fn offload(self: &Arc<Self>, check: &dyn Fn() -> Result<()>) -> Result<()> {
        let _moving = self.moving.lock();
        if !self.drop_local_copy() {
            self.move_to(self.copy_to(Tier::Remote, check)?);
        }
        Ok(())
    }

    /// Turns to a remote copy that already exists and is safe. Returns false if there is none.
    pub(super) fn drop_local_copy(&self) -> bool {
        // Under the ledger's lock, so that a snapshot being planned sees the dependency or forbids it.
        let ledger = self.files.ledger.lock();
        let mut places = self.places.lock();
        if !matches!(places.nearest, Place::Local(_)) {
            return true;
        }
        let borrowed = || ledger.reusable().get(&self.info.id).cloned().map(Place::Borrowed);
        let Some(remote) = places.spare.take().map(Place::Own).or_else(borrowed) else {
            return false;
        };
        let local = std::mem::replace(&mut places.nearest, remote);
        drop((places, ledger));
        drop(local);
        true
    }

    /// Ends the file's dependence on checkpoint storage.
    pub fn secure(self: &Arc<Self>, check: &dyn Fn() -> Result<()>) -> Result<()> {
        let _moving = loop {
            check()?;
            if let Some(moving) = self.moving.try_lock_for(Duration::from_millis(50)) {
                break moving;
            }
        };
        if self.borrowed_copy().is_some() {
            self.move_to(
                self.files.write_somewhere(self.info.len, |tier| self.copy_to(tier, check))?,
            );
        }
        Ok(())
    }
}
