//! Chooses among numbered candidates, and finds the rules that conflict when there is no choice.
//! Knows nothing of bundles or catalogs.
//!
//! One call of the SAT solver takes time in proportion to all the rules that it holds. So a large
//! component is not solved once for each pick (`choice`), for each bundle that needs the same
//! unavailable versions (`dead_ends`), for each package that is held back (`passed_over`), or for
//! each rule of a conflict (`refutation` and `model_rotation`).

mod assignment;
pub mod backtracking;
pub mod candidates;
pub mod choice;
pub mod conflict;
mod dead_ends;
mod index;
mod model_rotation;
pub mod passed_over;
pub mod picks;
mod pins;
pub mod problem;
pub mod propagation;
pub mod refutation;
mod sat;
mod search;
pub mod steps;
