//! Remote storage, which the host reaches through Flink's file systems.

use std::{io, sync::Arc};

/// The host's token for one copy of a file off the local disk: in checkpoint storage, or in the
/// store's own remote folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CopyId(pub u64);

/// What the engine asks of its host. Calls come from any thread, several at once.
pub trait Remote: Send + Sync {
    /// Fills `into` from `offset`. The engine retries a few times.
    fn read(&self, copy: CopyId, offset: u64, into: &mut [u8]) -> io::Result<()>;
    /// Names a copy for a user, by its path if it has one.
    fn describe(&self, copy: CopyId) -> String {
        format!("remote copy {}", copy.0)
    }
    /// Whether the store has a remote folder. Without one there is no tiering.
    fn has_folder(&self) -> bool;
    /// Starts a file in that folder. No name is used twice.
    fn create(&self, name: &str) -> io::Result<CopyId>;
    /// Writes at the end of a started file.
    fn append(&self, copy: CopyId, bytes: &[u8]) -> io::Result<()>;
    /// Makes a started file readable.
    fn finish(&self, copy: CopyId) -> io::Result<()>;
    /// The engine is done with a token. If it came from `create`, its file is to be deleted.
    fn release(&self, copy: CopyId);
}

/// A host with no remote storage.
pub struct NoRemote;

impl Remote for NoRemote {
    fn read(&self, _: CopyId, _: u64, _: &mut [u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn has_folder(&self) -> bool {
        false
    }

    fn create(&self, _: &str) -> io::Result<CopyId> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn append(&self, _: CopyId, _: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn finish(&self, _: CopyId) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn release(&self, _: CopyId) {}
}

/// A token that is released with its last user.
pub(crate) struct RemoteCopy {
    pub id: CopyId,
    remote: Arc<dyn Remote>,
}

impl RemoteCopy {
    pub fn new(id: CopyId, remote: &Arc<dyn Remote>) -> Arc<Self> {
        Arc::new(Self { id, remote: remote.clone() })
    }
}

impl Drop for RemoteCopy {
    fn drop(&mut self) {
        self.remote.release(self.id);
    }
}
