//! Turns the solver's conflicts, which are ids, into the values of `outcome`.

mod causes;
pub mod failure;
pub mod held_back;
mod hints;
mod missing;
pub mod olm_message;
mod remedy;
mod trial;
