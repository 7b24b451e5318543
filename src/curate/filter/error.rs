//! Why a selection cannot be met.

use super::selection::VersionFilter;
use crate::model::NotFound;
use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::plan::{self, UpgradePath};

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
        "{} has no way up in channel {}: {}",
        Quoted(&.0.from.bundle),
        Quoted(&.0.channel),
        why_no_route(.0)
    )]
    NoRoute(Box<UpgradePath>),
    #[error(
        "the default channel {} of {} must be a kept one: {}",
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
        return "no upgrade from it ends at the top of the kept versions".to_owned();
    }
    let cause = path.cause.iter().map(ToString::to_string);
    let hints = path.hints.iter().map(ToString::to_string);
    cause.chain(hints).collect::<Vec<_>>().join("; ")
}
