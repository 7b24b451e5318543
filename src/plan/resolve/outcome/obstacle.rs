//! The things that stop OLM although the round resolves.

use std::fmt;

use crate::model::names::{Quoted, listed};

/// Why a namespace gets no further until someone steps in.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// A Subscription's `currentCSV` does not exist, and no InstallPlan is going to make it.
    CsvMissing { subscription: String, csv: String },
    /// The InstallPlan for a Subscription's `currentCSV` has failed.
    PlanFailed { subscription: String, csv: String },
    /// The resolver picks a dependency, but no `currentCSV` changes with it.
    DependencyNotPlanned {
        bundle: String,
        package: String,
        channel: String,
    },
    /// The resolver picks these bundles, and the Subscriptions say that unpacking has failed.
    UnpackFailed { bundles: Vec<String> },
    /// OLM plans a bundle that cannot run. The bundle's notes say why.
    CannotRun { bundle: String },
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CsvMissing { subscription, csv } => write!(
                f,
                "the `currentCSV` of subscription {} is {}, which does not exist, and OLM does \
                 not install it a second time; recreate the Subscription to get a new InstallPlan",
                Quoted(subscription),
                Quoted(csv)
            ),
            Self::PlanFailed { subscription, csv } => write!(
                f,
                "the InstallPlan for {} of subscription {} has failed, and OLM does not retry it",
                Quoted(csv),
                Quoted(subscription)
            ),
            Self::DependencyNotPlanned {
                bundle,
                package,
                channel,
            } => write!(
                f,
                "the dependency {} is missing, but OLM creates an InstallPlan only when a \
                 Subscription's `currentCSV` changes; it is in channel {} of {}",
                Quoted(bundle),
                Quoted(channel),
                Quoted(package)
            ),
            Self::UnpackFailed { bundles } => write!(
                f,
                "OLM selects {}, but creates no InstallPlan while a bundle image cannot be \
                 unpacked; see the Subscriptions' condition `BundleUnpackFailed`",
                listed(bundles.iter().map(String::as_str))
            ),
            Self::CannotRun { bundle } => {
                write!(f, "OLM plans {}, but it cannot run", Quoted(bundle))
            }
        }
    }
}
