//! Prints findings in the formats that CI systems and editors show beside the lines of a file.

pub mod github;
mod path;
pub mod sarif;
