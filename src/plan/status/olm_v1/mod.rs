//! The part of `status` that is about OLM v1.
//!
//! `row` makes the row of a ClusterExtension. It joins what OLM has `reported` with a forecast on
//! the catalogs that `offers` finds, which `causes` and `no_bundle` put into words and `advice` tries
//! changes on. `notices` has what stops nothing.
//!
//! `migration` says whether the operator of a Subscription could move to OLM v1.

mod advice;
mod causes;
mod migration;
mod no_bundle;
mod notices;
mod offers;
mod reported;
mod row;
mod wording;

pub(super) use migration::add_migrations;
pub(super) use row::add_cluster_extensions;
