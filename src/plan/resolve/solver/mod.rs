//! Chooses among numbered candidates, and finds the rules that conflict when there is no choice.
//! Knows nothing of bundles or catalogs.

pub mod backtracking;
pub mod choice;
pub mod conflict;
pub mod problem;
mod propagation;
mod sat;
