//! The resolver's answer, as plain values that own the names they mention.
//!
//! Each cause, hint and note is an enum whose `Display` is the sentence that people read. JSON and
//! gRPC carry those sentences; code should match on the values.

pub mod abort;
pub mod bundle_set;
pub mod cause;
pub mod hint;
pub mod note;
pub mod obstacle;
pub mod resolution;
mod text;
pub mod uncertainty;
