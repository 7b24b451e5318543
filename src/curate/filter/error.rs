//! Why a selection cannot be met.

use super::selection::VersionFilter;
use crate::model::NotFound;
use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::plan::needs::EntryName;
use crate::plan::{self, ErrorKind, UpgradePath};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    NotFound(#[from] NotFound),
    #[error(transparent)]
    Plan(#[from] plan::Error),
    #[error(transparent)]
    Resolve(#[from] plan::ResolveError),
    #[error("the catalog has no packages to keep")]
    EmptyCatalog,
    /// Holds the packages that the cluster's operators use.
    #[error("there is nothing to keep: {}", why_nothing_is_used(.0))]
    NothingUsed(Vec<String>),
    #[error(
        "the cluster has no catalog {}; it has {}",
        Quoted(.name),
        listed(.known.iter().map(String::as_str))
    )]
    UnknownCatalog { name: String, known: Vec<String> },
    #[error("{} has no entry {}", place(&.0.package, Some(&.0.channel)), Quoted(&.0.bundle))]
    NoEntry(EntryName),
    /// Holds an error for each bad part of a selection.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    Several(Vec<Error>),
    #[error("channel {} of {} has no head", Quoted(.channel), Quoted(.package))]
    NoHead { package: String, channel: String },
    #[error(
        "{} has no {wanted}: it has {}",
        place(.package, .channel.as_deref()),
        list_versions(.available)
    )]
    NoMatchingVersion {
        package: String,
        channel: Option<String>,
        wanted: Box<VersionFilter>,
        /// The versions that are there, newest first.
        available: Vec<Version>,
    },
    /// An installed release cannot upgrade to what is kept. This is the path that OLM takes from
    /// it in the source.
    #[error(
        "{} has no upgrade path in channel {}: {}",
        Quoted(&.0.from.bundle),
        Quoted(&.0.channel),
        why_no_route(.0)
    )]
    NoRoute(Box<UpgradePath>),
    #[error(
        "the default channel {} of {} must be one of the kept channels: {}",
        Quoted(.channel),
        Quoted(.package),
        listed(.kept.iter().map(String::as_str))
    )]
    DefaultChannelNotKept {
        package: String,
        channel: String,
        kept: Vec<String>,
    },
}

impl Error {
    /// Tells whether the fault is in one part of the selection, so that others are worth checking.
    pub(super) fn is_bad_selection(&self) -> bool {
        match self {
            Self::Plan(error) => error.kind() == ErrorKind::NotFound,
            Self::Resolve(_) => false,
            _ => true,
        }
    }
}

fn why_nothing_is_used(packages: &[String]) -> String {
    if packages.is_empty() {
        return "no Subscription or ClusterExtension is selected".to_owned();
    }
    let packages = listed(packages.iter().map(String::as_str));
    format!("the source has nothing for the cluster's {packages}")
}

fn place(package: &str, channel: Option<&str>) -> String {
    match channel {
        Some(channel) => format!("channel {} of {}", Quoted(channel), Quoted(package)),
        None => format!("package {}", Quoted(package)),
    }
}

fn list_versions(versions: &[Version]) -> String {
    let texts: Vec<String> = versions.iter().map(Version::to_string).collect();
    listed(texts.iter().map(String::as_str))
}

fn why_no_route(path: &UpgradePath) -> String {
    if path.reaches_head {
        return "no upgrade path from it ends at the newest kept version".to_owned();
    }
    let cause = path.cause.iter().map(ToString::to_string);
    let hints = path.hints.iter().map(ToString::to_string);
    cause.chain(hints).collect::<Vec<_>>().join("; ")
}
