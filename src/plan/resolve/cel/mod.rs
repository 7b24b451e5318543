//! The CEL rules of `olm.constraint`. The `cel` crate has no type checker and no cost limit, so
//! this adds a little of each.

pub mod compile;
pub mod evaluate;
