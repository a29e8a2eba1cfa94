//! An object store, and the [`Remote`] through which one store sees it.
//!
//! A call that breaks the contract is recorded as well as refused: the engine may recover from the
//! error, and the test must fail all the same.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use thalweg_engine::{CopyId, Remote};

use super::disk::{Call, copy_range};
use super::interlude;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectId(u64);

#[derive(Default)]
pub struct Bucket {
    /// The next so many reads fail.
    pub failing_reads: u32,
    /// Fails one write after letting that many through.
    pub failing_write: Option<u32>,
    /// The next read has this bit flipped, counted round its length.
    pub flipped_bit: Option<usize>,
    /// With real threads a read is under way some time before it arrives here.
    pub has_unseen_races: bool,
    pub failed_reads: u64,
    pub failed_writes: u64,
    pub flipped_reads: u64,
    pub reads: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub breaches: Vec<String>,
    objects: BTreeMap<ObjectId, Vec<u8>>,
    next_object: u64,
}

impl Bucket {
    pub fn put(&mut self, bytes: Vec<u8>) -> ObjectId {
        self.next_object += 1;
        self.objects.insert(ObjectId(self.next_object), bytes);
        ObjectId(self.next_object)
    }

    pub fn get(&mut self, object: ObjectId) -> Option<&mut Vec<u8>> {
        self.objects.get_mut(&object)
    }

    pub fn delete(&mut self, object: ObjectId) {
        self.objects.remove(&object);
    }

    pub fn objects(&self) -> Vec<ObjectId> {
        self.objects.keys().copied().collect()
    }

    fn breach(&mut self, what: String) -> io::Error {
        self.breaches.push(what.clone());
        io::Error::new(ErrorKind::NotFound, what)
    }

    fn admit_write(&mut self) -> io::Result<()> {
        let failing = self.failing_write == Some(0);
        self.failing_write = self.failing_write.and_then(|left| left.checked_sub(1));
        if failing {
            self.failed_writes += 1;
            return Err(io::Error::other("injected remote failure"));
        }
        Ok(())
    }
}

#[derive(Clone, Default)]
pub struct ObjectStore(Arc<Mutex<Bucket>>);

impl ObjectStore {
    pub fn state(&self) -> MutexGuard<'_, Bucket> {
        self.0.lock()
    }

    pub fn connect(&self, has_folder: bool) -> Arc<Connection> {
        Arc::new(Connection { storage: self.clone(), has_folder, tokens: Mutex::default() })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Lent,
    Writing,
    Owned,
}

#[derive(Default)]
struct Tokens {
    live: BTreeMap<u64, (ObjectId, Role)>,
    issued: u64,
    abandoned: bool,
}

pub struct Connection {
    storage: ObjectStore,
    has_folder: bool,
    tokens: Mutex<Tokens>,
}

impl Connection {
    /// A new token for an object in checkpoint storage.
    pub fn lend(&self, object: ObjectId) -> CopyId {
        self.issue(object, Role::Lent)
    }

    pub fn object(&self, copy: CopyId) -> Option<ObjectId> {
        self.tokens.lock().live.get(&copy.0).map(|token| token.0)
    }

    pub fn unreleased_tokens(&self) -> usize {
        self.tokens.lock().live.len()
    }

    /// The finished files of the store's own remote folder.
    pub fn owned(&self) -> Vec<ObjectId> {
        let tokens = self.tokens.lock();
        let owned = tokens.live.values().filter(|token| token.1 == Role::Owned);
        owned.map(|token| token.0).collect()
    }

    /// The task has ended, so checkpoint storage owes its stragglers nothing.
    pub fn abandon(&self) {
        self.tokens.lock().abandoned = true;
    }

    fn issue(&self, object: ObjectId, role: Role) -> CopyId {
        let mut tokens = self.tokens.lock();
        tokens.issued += 1;
        let token = tokens.issued;
        tokens.live.insert(token, (object, role));
        CopyId(token)
    }

    fn resolve(&self, copy: CopyId, call: &str, writing: bool) -> io::Result<ObjectId> {
        let token = self.tokens.lock().live.get(&copy.0).copied();
        let problem = match token {
            Some((object, role)) if (role == Role::Writing) == writing => return Ok(object),
            Some(_) if writing => "is not open for writing",
            Some(_) => "is unfinished",
            None => "was released",
        };
        let breach = format!("{call} of {copy:?}, which {problem}");
        Err(self.storage.state().breach(breach))
    }
}

impl Remote for Connection {
    fn read(&self, copy: CopyId, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let object = self.resolve(copy, "read", false)?;
        // A file may go while a read is under way, which the engine then repeats elsewhere.
        let existed = self.storage.state().get(object).is_some();
        interlude::play(Call::Read);
        let abandoned = self.tokens.lock().abandoned;
        let mut bucket = self.storage.state();
        let may_be_gone = existed || abandoned || bucket.has_unseen_races;
        if bucket.failing_reads > 0 {
            bucket.failing_reads -= 1;
            bucket.failed_reads += 1;
            // A dropped connection leaves the buffer half written.
            let half = into.len() / 2;
            into[..half].fill(0xEE);
            return Err(ErrorKind::ConnectionReset.into());
        }
        bucket.reads += 1;
        bucket.bytes_read += into.len() as u64;
        match bucket.get(object) {
            Some(bytes) => copy_range(bytes, offset, into)?,
            None if may_be_gone => return Err(ErrorKind::NotFound.into()),
            None => return Err(bucket.breach(format!("read of deleted {object:?} as {copy:?}"))),
        }
        if let Some(bit) = bucket.flipped_bit.take_if(|_| !into.is_empty()) {
            into[bit / 8 % into.len()] ^= 1 << (bit % 8);
            bucket.flipped_reads += 1;
        }
        Ok(())
    }

    fn describe(&self, copy: CopyId) -> String {
        format!("{:?}", self.object(copy))
    }

    fn has_folder(&self) -> bool {
        self.has_folder
    }

    fn create(&self, name: &str) -> io::Result<CopyId> {
        let mut bucket = self.storage.state();
        if !self.has_folder {
            return Err(bucket.breach(format!("creation of {name} with no remote folder")));
        }
        bucket.admit_write()?;
        let object = bucket.put(Vec::new());
        drop(bucket);
        Ok(self.issue(object, Role::Writing))
    }

    fn append(&self, copy: CopyId, bytes: &[u8]) -> io::Result<()> {
        interlude::play(Call::Append);
        let object = self.resolve(copy, "append", true)?;
        let mut bucket = self.storage.state();
        bucket.admit_write()?;
        bucket.bytes_written += bytes.len() as u64;
        bucket.get(object).unwrap().extend_from_slice(bytes);
        Ok(())
    }

    fn finish(&self, copy: CopyId) -> io::Result<()> {
        let object = self.resolve(copy, "finish", true)?;
        self.storage.state().admit_write()?;
        let mut tokens = self.tokens.lock();
        tokens.live.insert(copy.0, (object, Role::Owned));
        Ok(())
    }

    fn release(&self, copy: CopyId) {
        let token = self.tokens.lock().live.remove(&copy.0);
        let mut bucket = self.storage.state();
        match token {
            Some((_, Role::Lent)) => {}
            Some((object, _)) => bucket.delete(object),
            None => drop(bucket.breach(format!("second release of {copy:?}"))),
        }
    }
}
