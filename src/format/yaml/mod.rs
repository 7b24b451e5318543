//! YAML in opm's dialect. Only the files here know which parser does the scanning.

pub mod blocks;
mod events;
mod mend;
mod outline;
pub mod scalar;

pub use events::Reader;
pub use mend::mend;
pub use outline::Outline;
