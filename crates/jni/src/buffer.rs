//! Memory that Java writes or reads directly, and only between calls. It is charged to the budget.

use std::sync::Arc;

use jni::sys::{jint, jlong};
use thalweg_engine::{Budget, Charge, Error};

use crate::convert;
use crate::failure::{Failure, Outcome};

/// Java reads the first field.
#[repr(C)]
pub struct Buffer {
    address: jlong,
    bytes: Vec<u8>,
    charged_bytes: usize,
    charge: Option<Charge>,
    budget: Arc<Budget>,
}

impl Buffer {
    pub fn new(budget: Arc<Budget>) -> Self {
        Self { address: 0, bytes: Vec::new(), charged_bytes: 0, charge: None, budget }
    }

    #[inline(always)]
    pub fn slice(&self, start: jint, end: jint) -> Outcome<&[u8]> {
        // A negative bound wraps to one that no buffer reaches.
        self.bytes
            .get(start as usize..end as usize)
            .ok_or_else(|| Failure::misuse("arguments outside the session's buffer"))
    }

    /// Replaces the contents with what `read` appends, and returns their length as well.
    #[inline(always)]
    pub fn fill<T>(
        &mut self,
        read: impl FnOnce(&mut Vec<u8>) -> Result<T, Error>,
    ) -> Outcome<(T, jint)> {
        self.bytes.clear();
        let result = read(&mut self.bytes)?;
        self.publish();
        Ok((result, convert::number(self.bytes.len() as i64)?))
    }

    /// Keeps the start of the contents, and returns their new address.
    pub fn resize(&mut self, length: usize) -> Outcome<jlong> {
        self.bytes
            .try_reserve_exact(length.saturating_sub(self.bytes.len()))
            .map_err(|_| Error::Limit(format!("no memory for a value of {length} bytes")))?;
        self.bytes.resize(length, 0);
        self.bytes.shrink_to_fit();
        self.publish();
        Ok(self.address)
    }

    #[inline(always)]
    fn publish(&mut self) {
        self.address = self.bytes.as_mut_ptr().expose_provenance() as jlong;
        if self.bytes.capacity() != self.charged_bytes {
            self.charge_anew();
        }
    }

    #[cold]
    fn charge_anew(&mut self) {
        self.charged_bytes = self.bytes.capacity();
        self.charge = None;
        self.charge = Some(self.budget.charge_transfer(self.charged_bytes));
    }
}
