//! The states of the modelled job. The model names a state by its place in [`STATES`].

use thalweg_engine::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ageing {
    Never,
    /// Flink's TTL: the value holds its time, and the engine may drop it once expired.
    Ttl,
    /// The engine keeps the expiry, and must hide the cell from then on.
    Lifetime,
}

pub struct Declared {
    pub name: &'static str,
    pub shape: Shape,
    pub ageing: Ageing,
}

const fn declare(name: &'static str, shape: Shape, ageing: Ageing) -> Declared {
    Declared { name, shape, ageing }
}

pub const STATE_COUNT: usize = 11;

pub static STATES: [Declared; STATE_COUNT] = [
    declare("value", Shape::Value, Ageing::Never),
    declare("value with ttl", Shape::Value, Ageing::Ttl),
    declare("value/../with lifetime", Shape::Value, Ageing::Lifetime),
    declare("map", Shape::Map, Ageing::Never),
    declare("map with ttl", Shape::Map, Ageing::Ttl),
    declare("map\nwith lifetime", Shape::Map, Ageing::Lifetime),
    declare("list", Shape::List, Ageing::Never),
    declare("list with ttl", Shape::List, Ageing::Ttl),
    declare("列表 with lifetime", Shape::List, Ageing::Lifetime),
    declare("_timer_state/event", Shape::Timers, Ageing::Never),
    declare("_timer_state/processing", Shape::Timers, Ageing::Never),
];
