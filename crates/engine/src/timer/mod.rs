//! Timers: a set in firing order that spills like any state.

mod batch;
mod position;
mod queue;
mod refill;
mod schedule;

pub(crate) use batch::TimerBatch;
pub(crate) use position::{Position, element_of};
pub(crate) use queue::{Head, TimerQueue};
pub(crate) use refill::Refill;
