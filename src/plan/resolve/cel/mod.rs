//! The CEL rules of `olm.constraint`. The `cel` crate has no type checker and no cost limit, so
//! this adds both.

mod check;
pub mod compile;
pub mod error;
pub mod evaluate;
mod types;
