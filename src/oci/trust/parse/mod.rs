//! The formats of policies and signatures. Does no I/O and no cryptography, so that it can be
//! fuzzed.

pub mod claim;
pub mod json;
pub mod policy;
pub mod proof;
pub mod registries_d;
pub mod signature;
