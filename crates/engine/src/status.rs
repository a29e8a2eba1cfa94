//! Whether a store may go on. Once cancelled or failed it never resumes.

use crate::{Error, Result};
use std::sync::OnceLock;

#[derive(Default)]
pub(crate) struct Status(OnceLock<Error>);

impl Status {
    /// The first reason wins.
    pub fn halt(&self, reason: Error) {
        let _ = self.0.set(reason);
    }

    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        #[cold]
        fn halted(reason: &Error) -> Error {
            reason.clone()
        }
        self.0.get().map_or(Ok(()), |reason| Err(halted(reason)))
    }
}
