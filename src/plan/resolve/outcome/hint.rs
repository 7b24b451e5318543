//! What a user can do about a round that fails.

use std::fmt;

use crate::model::Requirement;
use crate::model::names::{Quoted, did_you_mean, listed};
use crate::plan::words::{channels_instead_of, folded};

/// A remedy for one of a failure's causes. One that changes a Subscription or a CSV has been tried.
#[derive(Clone, Debug)]
pub enum Hint {
    /// The namespace resolves if a Subscription loses its `startingCSV`.
    RemoveStartingCsv { subscription: String },
    /// The namespace resolves if a Subscription follows another channel.
    SwitchChannel {
        subscription: String,
        channel: String,
        /// Whether the Subscription must lose its `startingCSV` too.
        removes_starting_csv: bool,
        /// Whether nothing else in the namespace fails.
        is_only_failure: bool,
    },
    /// Subscriptions compete for a package or an API, and the rest resolve without any of these.
    RemoveOneSubscription {
        subscriptions: Vec<String>,
        /// Whether one of them has a CSV, which must go too.
        with_csv: bool,
    },

    /// A Subscription should name one of these catalogs.
    CheckSource { visible: Vec<String> },
    /// Another catalog has the package that a Subscription names.
    PackageInOtherCatalog { catalog: String },
    /// These packages, if any, have names like the one that a Subscription gives.
    SimilarPackages { packages: Vec<String> },
    /// The package has these channels, and not the one that a Subscription names.
    ExistingChannels {
        missing: String,
        channels: Vec<String>,
    },
    /// A Subscription's `startingCSV` is in these channels, which it does not follow.
    StartingCsvInOtherChannels { channels: Vec<String> },
    /// This bundle, if any, has a name or a version like a Subscription's `startingCSV`.
    SimilarBundle { bundle: Option<String> },
    /// A Subscription's channel is gone, and no other leads from its CSV to a head.
    NoChannelLeadsOn { package: String, installed: String },
    /// These are the likely values for a field of a Subscription, and it fails with each of them.
    NoValueHelps {
        field: &'static str,
        tried: Vec<String>,
    },

    /// A CSV has no Subscription because an upgrade of it is under way.
    AwaitReplacement { csv: String, fails_forward: bool },
    /// These CSVs of one package have no Subscription, and may be left over.
    DeleteLeftoverCsvs { csvs: Vec<String> },
    /// An installed CSV has `olm.deprecated`, so its operator must be installed anew.
    Reinstall { csv: String },
    /// The bundles that would do have `olm.deprecated`.
    AvoidDeprecated,

    /// No catalog has a package that a bundle needs.
    AddCatalogWithPackage { package: String },
    /// The catalogs have a package that a bundle needs, but only in these versions, in rising
    /// order.
    AddCatalogWithVersion {
        package: String,
        available: Vec<String>,
    },
    /// No catalog meets a requirement that names no package.
    AddCatalogSupplying { requirement: Requirement },
    /// No other hint applies: the bundles conflict as they are published.
    TellMaintainers,
    /// Each change that was tried leaves the round failing.
    NoSingleChange,
    /// These Subscriptions and CSVs fail too, for other reasons.
    MoreFailures { objects: Vec<String> },

    /// The namespace has no OperatorGroup.
    CreateOperatorGroup,
    /// A CatalogSource does not answer.
    RestoreCatalogSource,
    /// The namespace has several OperatorGroups.
    KeepOneOperatorGroup,
    /// Several installed CSVs of one package meet a requirement.
    KeepOneCsv,
    /// A CSV breaks the chain of replacements that fail-forward follows.
    DeleteCsv { csv: String },
    /// The chain of replacements is broken, which matters only under fail-forward.
    TurnOffFailForward,
    /// A CSV's properties annotation cannot be read.
    FixPropertiesAnnotation,
    /// A channel cannot be ordered.
    FixChannel,
    /// A bundle has a malformed requirement.
    FixBundle,
    /// A bundle or a channel has a `/` in its name.
    RenameInCatalog,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RemoveStartingCsv { subscription } => write!(
                f,
                "the namespace resolves if you remove `startingCSV` from subscription {}",
                Quoted(subscription)
            ),
            Self::SwitchChannel {
                subscription,
                channel,
                removes_starting_csv,
                is_only_failure,
            } => {
                let subject = if *is_only_failure {
                    "the namespace"
                } else {
                    "this part"
                };
                write!(
                    f,
                    "{subject} resolves if you switch subscription {} to channel {}",
                    Quoted(subscription),
                    Quoted(channel)
                )?;
                if *removes_starting_csv {
                    f.write_str(" and remove its `startingCSV`")?;
                }
                Ok(())
            }
            Self::RemoveOneSubscription {
                subscriptions,
                with_csv,
            } => {
                let which = match subscriptions.len() {
                    1 => "the subscription",
                    _ => "one of the subscriptions",
                };
                write!(f, "remove {which} {}", listed(strs(subscriptions)))?;
                if *with_csv {
                    f.write_str(", with its CSV")?;
                }
                Ok(())
            }
            Self::CheckSource { visible } => write!(
                f,
                "check its `source` and `sourceNamespace`; the visible catalogs are {}",
                listed(strs(visible))
            ),
            Self::PackageInOtherCatalog { catalog } => {
                write!(f, "catalog {} has that package", Quoted(catalog))
            }
            Self::SimilarPackages { packages } => match did_you_mean(strs(packages)) {
                Some(question) => f.write_str(&question),
                None => f.write_str("no package has a similar name; try `opshelf search`"),
            },
            Self::ExistingChannels { missing, channels } => {
                f.write_str(&channels_instead_of(missing, strs(channels)))
            }
            Self::StartingCsvInOtherChannels { channels } => {
                write!(f, "that bundle is in {}", listed(strs(channels)))
            }
            Self::SimilarBundle { bundle } => match bundle {
                Some(bundle) => write!(f, "did you mean {}?", Quoted(bundle)),
                None => {
                    f.write_str("`startingCSV` takes a bundle's name; `opshelf list` shows them")
                }
            },
            Self::NoChannelLeadsOn { package, installed } => write!(
                f,
                "no channel of {} has an upgrade path from {} to its head, so switching channels \
                 is not enough; `opshelf path` shows what is missing in each",
                Quoted(package),
                Quoted(installed)
            ),
            Self::NoValueHelps { field, tried } => {
                let tried = listed(strs(tried));
                write!(
                    f,
                    "changing its `{field}` is not enough: {tried} did not help"
                )
            }
            Self::AwaitReplacement { csv, fails_forward } => {
                let csv = Quoted(csv);
                write!(
                    f,
                    "{csv} is being replaced, so this clears once the new CSV succeeds"
                )?;
                if !fails_forward {
                    f.write_str(
                        ". If the new CSV has failed, set `upgradeStrategy: \
                         TechPreviewUnsafeFailForward` on the OperatorGroup so that OLM can \
                         upgrade past it",
                    )?;
                }
                Ok(())
            }
            Self::DeleteLeftoverCsvs { csvs } => match csvs.as_slice() {
                [csv] => write!(
                    f,
                    "delete the CSV {} if it is left over; its CRDs and their objects stay",
                    Quoted(csv)
                ),
                _ => write!(
                    f,
                    "delete the CSVs {} if they are left over; their CRDs and objects stay",
                    listed(strs(csvs))
                ),
            },
            Self::Reinstall { csv } => write!(
                f,
                "delete the CSV {} and its Subscription, and subscribe again",
                Quoted(csv)
            ),
            Self::AvoidDeprecated => {
                f.write_str("use a channel or a catalog that has a bundle without `olm.deprecated`")
            }
            Self::AddCatalogWithPackage { package } => {
                write!(f, "add a catalog that has package {}", Quoted(package))
            }
            Self::AddCatalogWithVersion { package, available } => {
                let versions: Vec<_> = strs(available).map(|version| (version, true)).collect();
                write!(
                    f,
                    "add a catalog with a matching version of {}; the catalogs have only {}",
                    Quoted(package),
                    folded(&versions, "and")
                )
            }
            Self::AddCatalogSupplying { requirement } => {
                write!(f, "add a catalog that provides {requirement}")
            }
            Self::TellMaintainers => f.write_str(
                "these bundles cannot be installed together as they are published: \
                 tell their maintainers",
            ),
            Self::MoreFailures { objects } => {
                write!(
                    f,
                    "after that, there is more to fix in {}",
                    listed(strs(objects))
                )
            }
            Self::NoSingleChange => f.write_str(
                "none of the single changes that opshelf tried is enough, so there is more than \
                 one problem to fix",
            ),
            Self::CreateOperatorGroup => f.write_str("create an OperatorGroup in the namespace"),
            Self::RestoreCatalogSource => f.write_str(
                "get that catalog's pod running, or delete the CatalogSource if nothing uses it",
            ),
            Self::TurnOffFailForward => f.write_str(
                "the namespace resolves if you set `upgradeStrategy: Default` on the OperatorGroup",
            ),
            Self::KeepOneOperatorGroup => f.write_str("keep one of them"),
            Self::KeepOneCsv => f.write_str(
                "if one is replacing the other, wait for that to finish; otherwise delete the one \
                 you do not want",
            ),
            Self::DeleteCsv { csv } => write!(f, "delete the CSV {}", Quoted(csv)),
            Self::FixPropertiesAnnotation => {
                f.write_str("fix or remove `operatorframework.io/properties` on that CSV")
            }
            Self::FixChannel => f.write_str("`opshelf validate` shows how to fix the channel"),
            Self::FixBundle => f.write_str(
                "fix or remove that bundle: OLM fails on any malformed candidate, even one that \
                 it would not select",
            ),
            Self::RenameInCatalog => f.write_str("rename it in the catalog"),
        }
    }
}

fn strs(names: &[String]) -> impl Iterator<Item = &str> + Clone {
    names.iter().map(String::as_str)
}
