//! The facts that together make a round fail, or hold a package back.

use std::fmt;

use super::abort::Abort;
use super::bundle_set::BundleSet;
use crate::model::names::{Quoted, counted, listed};
use crate::model::{Api, Requirement};
use crate::plan::stuck::Stuck;

/// One step in an explanation. Each takes up bundles that an earlier one named.
#[derive(Clone, Debug)]
pub enum Cause {
    /// A Subscription names a catalog that the namespace does not see.
    CatalogNotVisible {
        subscription: String,
        catalog: String,
    },
    /// A Subscription names a package that its catalog does not have.
    PackageNotFound {
        subscription: String,
        package: String,
    },
    /// A Subscription names a channel that its package does not have.
    ChannelNotFound {
        subscription: String,
        package: String,
        channel: String,
    },
    /// A Subscription's `startingCSV` is in no channel that it follows.
    StartingCsvNotFound {
        subscription: String,
        package: String,
        channel: Option<String>,
        starting_csv: String,
    },
    /// A Subscription needs one of its candidates.
    SubscriptionNeeds {
        subscription: String,
        channel: Option<String>,
        candidates: BundleSet,
        /// Whether its `startingCSV` is what limits the candidates.
        is_pinned: bool,
    },
    /// An installed CSV has no Subscription, so nothing can replace it.
    UnsubscribedCsv { csv: BundleSet },
    /// OLM had picked this bundle before it came to the one in question.
    AlreadyPicked { bundle: BundleSet },
    /// Some bundles of one package need another bundle.
    Dependency {
        dependents: BundleSet,
        need: Need,
        supply: Supply,
    },
    /// These bundles have the `olm.deprecated` property.
    Deprecated { bundles: BundleSet },
    /// At most one of the rivals can be installed.
    Exclusive {
        exclusion: Exclusion,
        rivals: BundleSet,
        /// The rivals that list the package or API twice, and so conflict with themselves.
        listed_twice: Option<BundleSet>,
        /// The rivals that the explanation is about, if it is about some.
        ruled_out: Option<BundleSet>,
    },
    /// This many causes were left out here, to keep the explanation short.
    Omitted { count: usize },

    /// A Subscription's `startingCSV` names a bundle below the head.
    StartsBelowHead { subscription: String },
    /// The installed bundle is being upgraded, and has no edge that leads nearer the head.
    OneUpgradePerRound { installed: String },
    /// Nothing upgrades the installed bundle.
    Stuck(Stuck),
    /// A dependency is chosen below its head, because the head does not meet the requirement.
    HeadLacksRequirement {
        dependent: String,
        requirement: Requirement,
    },

    /// A better candidate would do, but OLM passes it while it backtracks.
    PassedInBacktracking,

    /// OLM gives up the round.
    Aborted(Abort),
}

/// What some bundles of one package need.
#[derive(Clone, Debug)]
pub enum Need {
    /// They all state this requirement.
    Requirement(Requirement),
    /// They need one package, in three or more different ranges.
    VariousRanges { package: String },
}

/// What could meet a [`Need`].
#[derive(Clone, Debug)]
pub enum Supply {
    /// These bundles meet it, and no others do.
    Only(BundleSet),
    /// These bundles meet it, but OLM never chooses them, since they are skipped.
    OnlySkipped { bundles: Vec<String> },
    /// Nothing in the visible catalogs meets it.
    Nothing { catalog_count: usize },
}

/// Why some bundles cannot be installed together.
#[derive(Clone, Debug)]
pub enum Exclusion {
    /// They belong to this package.
    Package(String),
    /// They provide this API.
    Api(Api),
    /// One is an upgrade of the other.
    Succession,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CatalogNotVisible {
                subscription,
                catalog,
            } => write!(
                f,
                "subscription {} uses catalog {}, which is not visible from the namespace",
                Quoted(subscription),
                Quoted(catalog)
            ),
            Self::PackageNotFound {
                subscription,
                package,
            } => write!(
                f,
                "subscription {} asks for package {}, which is not in its catalog",
                Quoted(subscription),
                Quoted(package)
            ),
            Self::ChannelNotFound {
                subscription,
                package,
                channel,
            } => write!(
                f,
                "subscription {} asks for channel {}, which {} does not have",
                Quoted(subscription),
                Quoted(channel),
                Quoted(package)
            ),
            Self::StartingCsvNotFound {
                subscription,
                package,
                channel,
                starting_csv,
            } => write!(
                f,
                "subscription {} starts from {}, which {} does not have{}",
                Quoted(subscription),
                Quoted(starting_csv),
                Quoted(package),
                in_channel(channel.as_deref())
            ),
            Self::SubscriptionNeeds {
                subscription,
                channel,
                candidates,
                is_pinned,
            } => write!(
                f,
                "subscription {}{} needs {}{}",
                Quoted(subscription),
                in_channel(channel.as_deref()),
                if *is_pinned {
                    "its `startingCSV`, "
                } else {
                    ""
                },
                candidates.any()
            ),
            Self::UnsubscribedCsv { csv } => {
                write!(
                    f,
                    "{} has no Subscription, so OLM cannot replace it",
                    csv.all()
                )
            }
            Self::AlreadyPicked { bundle } => {
                write!(f, "OLM has already selected {}", bundle.all())
            }
            Self::Dependency {
                dependents,
                need,
                supply,
            } => {
                let verb = dependents.verb("needs", "need");
                write!(f, "{} {verb} {need}, which {supply}", dependents.all())
            }
            Self::Deprecated { bundles } => write!(
                f,
                "{} {} the property `olm.deprecated`, and OLM never selects such a bundle",
                bundles.all(),
                bundles.verb("has", "have")
            ),
            Self::Exclusive {
                exclusion,
                rivals,
                listed_twice,
                ruled_out,
            } => {
                write_exclusion(exclusion, rivals, listed_twice.as_ref(), f)?;
                match ruled_out {
                    Some(bundles) => write!(f, "; that rules out {}", bundles.all()),
                    None => Ok(()),
                }
            }
            Self::Omitted { count } => {
                write!(f, "({} like these)", counted(*count, "more cause"))
            }
            Self::StartsBelowHead { subscription } => write!(
                f,
                "subscription {} sets it as `startingCSV`",
                Quoted(subscription)
            ),
            Self::OneUpgradePerRound { installed } => write!(
                f,
                "OLM upgrades one step at a time, and {} has no direct upgrade to a later version",
                Quoted(installed)
            ),
            Self::Stuck(stuck) => stuck.fmt(f),
            Self::HeadLacksRequirement {
                dependent,
                requirement,
            } => write!(
                f,
                "{} needs {requirement}, which the channel head does not provide",
                Quoted(dependent)
            ),
            Self::PassedInBacktracking => f.write_str(
                "OLM's resolver skips a better bundle while backtracking, and does not try it \
                 again",
            ),
            Self::Aborted(abort) => abort.fmt(f),
        }
    }
}

fn in_channel(channel: Option<&str>) -> String {
    match channel {
        Some(channel) => format!(" in channel {}", Quoted(channel)),
        None => String::new(),
    }
}

fn write_exclusion(
    exclusion: &Exclusion,
    rivals: &BundleSet,
    listed_twice: Option<&BundleSet>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let contested = match exclusion {
        Exclusion::Package(name) => format!("package {}", Quoted(name)),
        Exclusion::Api(api) => format!("API {}", Quoted(&api.to_string())),
        Exclusion::Succession => {
            let rivals = rivals.all();
            return write!(
                f,
                "{rivals} cannot both be installed, because one replaces the other"
            );
        }
    };
    if let Some(bundles) = listed_twice {
        write!(
            f,
            "only one bundle can own {contested}, and OLM counts {} twice because it is listed \
             twice",
            bundles.all()
        )
    } else if let Exclusion::Api(_) = exclusion {
        let rivals = rivals.all();
        write!(
            f,
            "only one bundle can own {contested}, and {rivals} each provide it"
        )
    } else if rivals.names().len() == 1 {
        write!(
            f,
            "only one bundle of {contested} can be installed, and a bundle in two channels or \
             catalogs counts as two"
        )
    } else {
        write!(f, "only one bundle of {contested} can be installed")
    }
}

/// Writes the object of "needs".
impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Requirement(requirement) => requirement.fmt(f),
            Self::VariousRanges { package } => {
                write!(f, "several version ranges of package {}", Quoted(package))
            }
        }
    }
}

/// Writes the clause that follows "which".
impl fmt::Display for Supply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Only(bundles) => write!(f, "only {} can provide", bundles.any()),
            Self::OnlySkipped { bundles } => write!(
                f,
                "only {} could provide, but OLM never selects a skipped entry",
                listed(bundles.iter().map(String::as_str))
            ),
            Self::Nothing { catalog_count: 1 } => f.write_str("nothing in the catalog provides"),
            Self::Nothing { .. } => f.write_str("nothing in the catalogs provides"),
        }
    }
}
