//! The folder that `filter` and `render` write a whole catalog to, with a folder for each package.

mod contents;
mod error;
mod folder;
mod rendered;
mod staged;

pub use error::Error;
pub use folder::{Destination, ExistingCatalog};
pub use staged::StagedCatalog;
