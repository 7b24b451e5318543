//! One way in which an input can grow.

use std::path::Path;

#[derive(Clone, Copy)]
pub struct Dimension {
    /// What is counted, in the plural.
    pub name: &'static str,
    /// The smaller of the two sizes. It must be large enough that start-up does not hide a square.
    pub size: usize,
    /// Writes the inputs of a size in an empty folder.
    pub write: fn(&Path, usize),
    /// Groups of command lines, which are split at spaces. `./` stands for the folder, and `./out`
    /// is removed before each run. A line that starts with `! ` is to exit with 1.
    pub commands: &'static [&'static [&'static str]],
}
