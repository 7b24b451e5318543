//! What a user can do about a round that fails.

use std::fmt;

use crate::model::Requirement;
use crate::model::names::{Quoted, did_you_mean, listed};
use crate::plan::words::{channels_instead_of, folded};

/// A remedy for one of a failure's causes.
#[derive(Clone, Debug)]
pub enum Hint {
    /// The namespace resolves if a Subscription loses its `startingCSV`. This was tried.
    RemoveStartingCsv { subscription: String },
    /// The namespace resolves if a Subscription follows another channel. This was tried.
    SwitchChannel {
        subscription: String,
        channel: String,
        /// Whether the Subscription must lose its `startingCSV` too.
        removes_starting_csv: bool,
    },
    /// These Subscriptions compete for one package or API.
    RemoveOneSubscription { subscriptions: Vec<String> },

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

    /// A CSV has no Subscription because an upgrade of it is under way.
    AwaitReplacement { csv: String },
    /// A CSV has no Subscription, and may be left over.
    DeleteLeftoverCsv { csv: String },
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
    /// These Subscriptions and CSVs fail too, for other reasons.
    MoreFailures { objects: Vec<String> },

    /// The namespace has several OperatorGroups.
    KeepOneOperatorGroup,
    /// Several installed CSVs of one package meet a requirement.
    KeepOneCsv,
    /// A CSV breaks the chain of replacements that fail-forward follows.
    DeleteCsv { csv: String },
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
                "it resolves if subscription {} has no `startingCSV`",
                Quoted(subscription)
            ),
            Self::SwitchChannel {
                subscription,
                channel,
                removes_starting_csv,
            } => {
                write!(
                    f,
                    "it resolves if subscription {} follows channel {}",
                    Quoted(subscription),
                    Quoted(channel)
                )?;
                if *removes_starting_csv {
                    f.write_str(", with no `startingCSV`")?;
                }
                Ok(())
            }
            Self::RemoveOneSubscription { subscriptions } => {
                write!(
                    f,
                    "remove one of the subscriptions {}",
                    listed(strs(subscriptions))
                )
            }
            Self::CheckSource { visible } => write!(
                f,
                "check its `source` and `sourceNamespace`; the catalogs in sight are {}",
                listed(strs(visible))
            ),
            Self::PackageInOtherCatalog { catalog } => {
                write!(f, "catalog {} has that package", Quoted(catalog))
            }
            Self::SimilarPackages { packages } => match did_you_mean(strs(packages)) {
                Some(question) => f.write_str(&question),
                None => {
                    f.write_str("no package has a name like it; `opshelf search` looks further")
                }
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
            Self::AwaitReplacement { csv } => write!(
                f,
                "{} is being replaced, so this clears once the new CSV succeeds. If that has \
                 failed, delete it, or give the OperatorGroup `upgradeStrategy: UnsafeFailForward`",
                Quoted(csv)
            ),
            Self::DeleteLeftoverCsv { csv } => write!(
                f,
                "delete the CSV {} if it is left over; its CRDs and their objects stay",
                Quoted(csv)
            ),
            Self::Reinstall { csv } => write!(
                f,
                "delete the CSV {} and its Subscription, and subscribe afresh",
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
                    "add a catalog with such a version of {}; there is only {}",
                    Quoted(package),
                    folded(&versions, "and")
                )
            }
            Self::AddCatalogSupplying { requirement } => {
                write!(f, "add a catalog that supplies {requirement}")
            }
            Self::TellMaintainers => f.write_str(
                "these bundles cannot be installed together as they are published: \
                 tell their maintainers",
            ),
            Self::MoreFailures { objects } => {
                write!(
                    f,
                    "there is more to mend after that, in {}",
                    listed(strs(objects))
                )
            }
            Self::KeepOneOperatorGroup => f.write_str("keep one of them"),
            Self::KeepOneCsv => f.write_str(
                "if one is replacing the other, wait for that to end; \
                 otherwise delete the one that is not wanted",
            ),
            Self::DeleteCsv { csv } => write!(f, "delete the CSV {}", Quoted(csv)),
            Self::FixPropertiesAnnotation => {
                f.write_str("mend or remove `operatorframework.io/properties` on that CSV")
            }
            Self::FixChannel => f.write_str("`opshelf validate` shows how to mend the channel"),
            Self::FixBundle => f.write_str(
                "mend that bundle or take it out: OLM gives up on any that it can reach, \
                 even one that it would not choose",
            ),
            Self::RenameInCatalog => f.write_str("rename it in the catalog"),
        }
    }
}

fn strs(names: &[String]) -> impl Iterator<Item = &str> + Clone {
    names.iter().map(String::as_str)
}
