//! Tests of the engine through its public interface.

mod fakes;
mod fuzzing;
mod metamorphic;
mod model;
mod numbered;
mod real_world;
mod rig;
mod seeds;
mod simulation;
mod situations;
