//! Remarks that qualify a prediction.

use std::fmt;

use crate::model::names::{Quoted, listed};
use crate::plan::compatibility::{Concern, ConcernKind, Unchecked};

/// Something that was assumed, or that may make OLM act otherwise than predicted.
#[derive(Clone, Debug)]
pub enum Note {
    /// These catalogs were given, but the namespace does not see them.
    CatalogsNotVisible {
        namespace: String,
        catalogs: Vec<String>,
    },
    /// One unnamed catalog was taken for the content of all these CatalogSources.
    OneCatalogForSeveral { catalogs: Vec<String> },
    /// The namespace sees these CatalogSources, but their content was not given.
    CatalogsNotGiven { catalogs: Vec<String> },
    /// The OperatorGroup has an `upgradeStrategy` that OLM does not know.
    UnknownUpgradeStrategy { value: String },
    /// The OperatorGroup has a selector, and no status that says what it selects.
    TargetNamespacesUnknown,
    /// An InstallPlan is yet to make a Subscription's `currentCSV`.
    PlanPending { subscription: String, csv: String },
    /// Every Subscription awaits an InstallPlan, so OLM starts no round yet.
    AllSubscriptionsPending,
    /// A Subscription's `installedCSV` is not among the CSVs that the resolver sees.
    InstalledCsvNotFound { subscription: String, csv: String },
    /// An installed CSV is `Failed` or `Pending`, which the resolver does not mind.
    CsvNotRunning { csv: String, phase: String },
    /// Another order of the Subscriptions and unsubscribed CSVs installs other bundles.
    DependsOnOrder {
        only_predicted: Vec<String>,
        only_alternative: Vec<String>,
    },
    /// A Subscription with no channel installs other bundles if OLM takes its own from another one.
    DependsOnChannel {
        subscription: String,
        only_predicted: Vec<String>,
        only_alternative: Vec<String>,
    },
    /// This bears on a package, a channel or an installed bundle.
    Concern(Concern),
    /// The catalog says too little for a check of whether some bundles can run.
    Unchecked(Unchecked),
    /// This round leads to a state that the namespace was in before.
    EndlessRounds,
}

/// A remark on one bundle of an InstallPlan.
#[derive(Clone, Debug)]
pub enum InstallNote {
    /// The bundle is its Subscription's `currentCSV`, but is not installed yet.
    AlreadyPlanned,
    /// This keeps the bundle from running, or its user must be told it.
    Concern(ConcernKind),
}

impl Note {
    /// Tells whether it shows that chance decides the plan.
    pub fn shows_other_plan(&self) -> bool {
        matches!(
            self,
            Self::DependsOnOrder { .. } | Self::DependsOnChannel { .. }
        )
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CatalogsNotVisible {
                namespace,
                catalogs,
            } => {
                write!(
                    f,
                    "namespace {} cannot see {}",
                    Quoted(namespace),
                    list(catalogs)
                )
            }
            Self::OneCatalogForSeveral { catalogs } => {
                write!(f, "the same catalog was used for {}", list(catalogs))
            }
            Self::CatalogsNotGiven { catalogs } => write!(
                f,
                "OLM also looks for dependencies in {}, whose content was not given",
                list(catalogs)
            ),
            Self::UnknownUpgradeStrategy { value } => write!(
                f,
                "the API server rejects `upgradeStrategy` {}, so `Default` is assumed; for \
                 fail-forward, use `TechPreviewUnsafeFailForward`",
                Quoted(value)
            ),
            Self::TargetNamespacesUnknown => f.write_str(
                "install modes not checked: the OperatorGroup has a selector and no status",
            ),
            Self::PlanPending { subscription, csv } => write!(
                f,
                "subscription {} is waiting for the InstallPlan for {}",
                Quoted(subscription),
                Quoted(csv)
            ),
            Self::AllSubscriptionsPending => f.write_str(
                "every Subscription is waiting for an InstallPlan, and OLM does not resolve again \
                 until that finishes",
            ),
            Self::InstalledCsvNotFound { subscription, csv } => write!(
                f,
                "subscription {} reports {} as installed, but OLM sees no such CSV",
                Quoted(subscription),
                Quoted(csv)
            ),
            Self::DependsOnOrder {
                only_predicted,
                only_alternative,
            } => write!(
                f,
                "OLM handles Subscriptions, and CSVs without one, in random order; another order \
                 installs {} instead of {}",
                list(only_alternative),
                list(only_predicted)
            ),
            Self::DependsOnChannel {
                subscription,
                only_predicted,
                only_alternative,
            } => write!(
                f,
                "subscription {} sets no channel, so OLM picks one at random; another channel \
                 installs {} instead of {}",
                Quoted(subscription),
                list(only_alternative),
                list(only_predicted)
            ),
            Self::CsvNotRunning { csv, phase } => write!(
                f,
                "{} counts as installed, but its phase is {}",
                Quoted(csv),
                Quoted(phase)
            ),
            Self::Concern(concern) => concern.fmt(f),
            Self::Unchecked(unchecked) => unchecked.fmt(f),
            Self::EndlessRounds => {
                f.write_str("the namespace returns to an earlier state, so OLM loops forever")
            }
        }
    }
}

impl fmt::Display for InstallNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AlreadyPlanned => {
                f.write_str("it is the Subscription's `currentCSV`, so OLM has planned it already")
            }
            Self::Concern(kind) => kind.fmt(f),
        }
    }
}

fn list(names: &[String]) -> String {
    if names.is_empty() {
        "nothing".to_owned()
    } else {
        listed(names.iter().map(String::as_str))
    }
}
