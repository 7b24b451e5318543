//! Remarks that qualify a prediction.

use std::fmt;

use crate::model::names::{Quoted, listed};
use crate::plan::compatibility::ConcernKind;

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
    /// The namespace has no OperatorGroup, so OLM starts no round yet.
    NoOperatorGroup,
    /// Every Subscription awaits an InstallPlan, so OLM starts no round yet.
    AllSubscriptionsPending,
    /// A Subscription's `installedCSV` is not among the CSVs that the resolver sees.
    InstalledCsvNotFound { subscription: String, csv: String },
    /// Another order of the Subscriptions and unsubscribed CSVs installs other bundles.
    DependsOnOrder {
        only_predicted: Vec<String>,
        only_alternative: Vec<String>,
    },
    /// More than `limit` Subscriptions and unsubscribed CSVs compete. The orders tried agree.
    OrdersNotAllTried { limit: usize },
    /// This round leads to a state that the namespace was in before.
    EndlessRounds,
}

/// A remark on one bundle of an InstallPlan.
#[derive(Clone, Debug)]
pub enum InstallNote {
    /// The bundle is its Subscription's `currentCSV`, but is not installed yet.
    AlreadyPlanned,
    /// The bundle has a limit that bears on this cluster.
    Cluster(ConcernKind),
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
                    "namespace {} does not see {}",
                    Quoted(namespace),
                    list(catalogs)
                )
            }
            Self::OneCatalogForSeveral { catalogs } => {
                write!(f, "one catalog stands for all of {}", list(catalogs))
            }
            Self::CatalogsNotGiven { catalogs } => write!(
                f,
                "OLM also looks for dependencies in {}, whose content was not given",
                list(catalogs)
            ),
            Self::NoOperatorGroup => f.write_str(
                "no OperatorGroup was given, and OLM resolves nothing until the namespace has one",
            ),
            Self::AllSubscriptionsPending => f.write_str(
                "every Subscription awaits an InstallPlan, and OLM starts no round until that ends",
            ),
            Self::InstalledCsvNotFound { subscription, csv } => write!(
                f,
                "subscription {} names {} as installed, but OLM sees no such CSV",
                Quoted(subscription),
                Quoted(csv)
            ),
            Self::DependsOnOrder {
                only_predicted,
                only_alternative,
            } => write!(
                f,
                "OLM takes subscriptions and loose CSVs in a random order, \
                 and another order installs {} in place of {}",
                list(only_alternative),
                list(only_predicted)
            ),
            Self::OrdersNotAllTried { limit } => write!(
                f,
                "more than {limit} subscriptions and loose CSVs compete; \
                 the orders of them that were tried agree, but OLM may take another"
            ),
            Self::EndlessRounds => {
                f.write_str("the namespace was in this state before, so OLM goes round for ever")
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
            Self::Cluster(note) => note.fmt(f),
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
