//! Storage that lives in memory, counts what is asked of it, and fails on demand.

pub mod disk;
pub mod gate;
pub mod interlude;
pub mod journal;
pub mod remote;
