//! One scripted situation per test. Costs are asserted on counters, never on time.

mod budget;
mod cache;
mod checkpoints;
mod clock;
mod compaction;
mod damage;
mod expiry;
mod filters;
mod locks;
mod rescaling;
mod rows;
mod separation;
mod tiering;
mod timers;
mod tuner;
mod views;
