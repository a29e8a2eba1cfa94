//! What a store must answer, and a driver that asks it.

pub mod calendar;
pub mod catalog;
pub mod contents;
pub mod reading;
pub mod settings;
pub mod task;
pub mod workload;
