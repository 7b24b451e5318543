//! The rows of OLM v0: one for each Subscription, and one for each CSV that has none.
//!
//! `report` takes one namespace at a time, since OLM resolves all its Subscriptions together:
//!
//! 1. `namespace` gathers its objects from the `index`, and the `catalogs` that it sees. It makes
//!    an `operator` of each Subscription with its CSVs and its package.
//! 2. `forecast` asks the resolver what OLM would do if the faults that are plain to see were
//!    repaired. That keeps their effects from being taken for causes.
//! 3. The files of `reasons` each look for one family of causes.
//! 4. `diagnosis` works out which causes stop the whole namespace, and makes the rows.
//!
//! A remedy that changes a Subscription or deletes a CSV first gets a `trial`, which is a forecast
//! of the changed namespace. `remedies` has those that several causes share.

mod catalogs;
mod diagnosis;
mod forecast;
mod index;
mod namespace;
mod notes;
mod olm_message;
mod operator;
mod reasons;
mod remedies;
mod report;
#[cfg(test)]
mod tests;
mod ties;
mod trial;

pub use catalogs::CachedCatalog;
pub use report::report;
