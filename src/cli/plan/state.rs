// TRANSITIONAL
pub use crate::cluster::files::read_state as read;
