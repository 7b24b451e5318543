//! Predicts what OLM v0's resolver installs in one namespace, and says why.
//!
//! OLM works in **rounds**. A round resolves all the Subscriptions of a namespace together, and
//! either makes one InstallPlan or fails as a whole. It moves each operator by one upgrade at most.
//!
//! [`resolve`] (in `run`) takes a [`ResolveRequest`] (`request`), which can be made from a
//! [`ClusterState`] (`state`). It first works out:
//!
//! - `catalogs`: which catalogs the namespace sees, in OLM's order of preference;
//! - `namespace` and `installed`: the Subscriptions, and the installed CSVs as bundles.
//!
//! Each round (`round`) then takes these steps, and updates the namespace for the next one:
//!
//! 1. `build_graph` lists the **candidates** of each Subscription, then those of each candidate's
//!    requirements, and so on. The result is a `graph`, whose **nodes** are channel entries and
//!    installed CSVs. It reads through `cache`, which loads a package when it is first reached.
//!    `channel` orders a channel's entries; `matcher` and `cel` test a bundle against a
//!    requirement.
//! 2. `solver` sees the graph only as numbered **rules**, which it splits into independent
//!    **components**. For each it follows OLM's preferences to a solution (`solver::choice`), or
//!    finds a minimal **conflict** (`solver::conflict`). Both can ask a SAT solver what is feasible.
//!    `selection` gathers the picks and tries what OLM leaves to chance. Where OLM has to
//!    backtrack, it has that replayed (`solver::backtracking`).
//! 3. `explain` turns a conflict into causes, hints and OLM's own message. It also says why a
//!    package is held back from the head of its channel.
//! 4. `controller` decides whether OLM makes an InstallPlan of what was picked, and `run` has
//!    `plan::compatibility` say whether its bundles can run.
//!
//! The answer is a [`Resolution`]. It and everything in it are plain values, defined in `outcome`.
//!
//! A question can end without a plan in four ways:
//!
//! | The round is | Because | The caller gets |
//! |---|---|---|
//! | unsatisfiable | its rules conflict | a `Resolution` with a `Failure` |
//! | aborted | OLM gives up on something that it reads | the same, caused by an `Abort` |
//! | stuck | it resolves, but nothing comes of that | a `Resolution` with an `Obstacle` |
//! | not predicted | the request is wrong, or over a limit | an [`Error`] (`error`) |

mod build_graph;
mod cache;
mod catalogs;
mod cel;
mod channel;
mod controller;
mod error;
mod explain;
mod graph;
mod installed;
mod matcher;
mod namespace;
mod outcome;
mod request;
mod round;
mod run;
mod selection;
mod solver;
mod state;

pub use cache::LoadedPackages;
pub use catalogs::USUAL_GLOBAL_NAMESPACES;
pub use error::Error;
pub(super) use installed::{to_bundle as csv_to_bundle, to_csv as bundle_to_csv};
pub(super) use matcher::abort_on_requirement;
pub(super) use outcome::cause::{Cause, Exclusion, Supply};
pub(super) use outcome::hint::Hint;
pub(super) use outcome::note::{InstallNote, Note};
pub(super) use outcome::obstacle::Obstacle;
pub(super) use outcome::resolution::InstallReason;
pub use outcome::resolution::{Failure, HeldBack, Install, Resolution};
pub(super) use request::DEFAULT_NAMESPACE;
pub use request::{
    CatalogSource, ClusterServiceVersion, Explanation, ResolveRequest, Source, Subscription,
};

pub use state::{ClusterState, Namespaced, OperatorGroup};

pub use run::{resolve, resolve_with};

#[cfg(test)]
mod tests;
