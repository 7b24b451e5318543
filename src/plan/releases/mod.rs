//! Plans the least that a cluster's operators need to get through several releases of OpenShift,
//! each of which has its own catalogs.
//!
//! [`plan_releases`] (in `run`) takes one namespace at a time, since an InstallPlan moves all the
//! operators of a namespace together:
//!
//! 1. `start` reads the namespace into a `state`, which is a release and each operator's bundle and
//!    channel.
//! 2. `search` looks for the cheapest way (`cost`) through the releases. A move either approves an
//!    InstallPlan, which `round` has the resolver make, or goes on to the next release.
//! 3. The search is guided by each operator's `outlook`, which is its cheapest way if it were
//!    alone. That follows the `graph` of its package in the `catalogs` of each release, and stops
//!    at a `barrier`.
//! 4. `actions`, `blockers`, `remarks` and `optional` turn the way into a [`ReleasePlan`]
//!    (`answer`), of which `text` and `runbook` are views.
//!
//! `needs` says what each stage needs of its catalogs, and `tags` derives the image of another
//! release's catalog.

mod actions;
mod answer;
mod barrier;
mod blockers;
mod catalogs;
mod cost;
mod error;
mod graph;
mod needs;
mod optional;
mod outlook;
mod remarks;
mod request;
mod round;
mod run;
mod runbook;
mod search;
mod start;
mod state;
mod tags;
mod text;

pub use answer::{CatalogNeeds, ReleasePlan};
pub use request::{Release, ReleasePlanRequest, releases_between};
pub use run::plan_releases;
pub use runbook::Runbook;
pub use tags::{image_for_release, release_of_image};

#[cfg(test)]
mod tests;
