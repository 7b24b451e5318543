//! The rules for marking a package, a channel or a bundle as deprecated.

use super::lookup::UnknownBundle;
use super::revision::{Invalid, Revision};
use crate::check::Findings;
use crate::model::names::{Quoted, listed, nearest};
use crate::model::{
    Bundle, Deprecation, Deprecations, NotFound, PackageContents, PackageSelector, schema,
};

/// Nothing can be marked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    NotFound(#[from] NotFound),
    #[error(transparent)]
    UnknownBundle(#[from] UnknownBundle),
    #[error("{} have that version: give the name of one", listed(.0.iter().map(String::as_str)))]
    AmbiguousVersion(Vec<String>),
    #[error("channel {} does not have {}", Quoted(.channel), Quoted(.bundle))]
    NotInChannel { channel: String, bundle: String },
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// Makes the notice for the last thing that a selector names. A bundle may be named by its version.
pub fn notice(
    package: &PackageContents,
    selector: PackageSelector<'_>,
    message: &str,
) -> Result<Deprecation, Error> {
    let channel = selector.channel.map(|name| package.require_channel(name));
    let channel = channel.transpose()?;
    let bundle = selector.release.map(|name| find_bundle(package, name));
    let (schema, name) = match (channel, bundle.transpose()?) {
        (Some(channel), Some(bundle)) if channel.entry(&bundle.name).is_none() => {
            return Err(Error::NotInChannel {
                channel: channel.name.clone(),
                bundle: bundle.name.clone(),
            });
        }
        (_, Some(bundle)) => (schema::BUNDLE, Some(bundle.name.clone())),
        (Some(channel), None) => (schema::CHANNEL, Some(channel.name.clone())),
        (None, None) => (schema::PACKAGE, None),
    };
    Ok(Deprecation {
        schema: schema.to_owned(),
        name,
        message: message.to_owned(),
    })
}

/// Gives a package a notice. An earlier one about the same thing takes the new message.
pub fn plan(before: &PackageContents, notice: &Deprecation) -> Result<Revision, Error> {
    let mut after = before.clone();
    if after.deprecations.is_empty() {
        after.deprecations.push(Deprecations::default());
    }
    let notices = &mut after.deprecations[0].entries;
    match notices
        .iter_mut()
        .find(|old| old.subject() == notice.subject())
    {
        Some(old) => old.message.clone_from(&notice.message),
        None => notices.push(notice.clone()),
    }
    Ok(Revision::new(before, after, Findings::default())?)
}

fn find_bundle<'a>(package: &'a PackageContents, release: &str) -> Result<&'a Bundle, Error> {
    if let Some(bundle) = package.bundle(release) {
        return Ok(bundle);
    }
    let version = release.strip_prefix('v').unwrap_or(release);
    let has_version =
        |bundle: &&Bundle| bundle.version.as_str() == version || bundle.full_version() == version;
    let matches: Vec<&Bundle> = package.bundles.iter().filter(has_version).collect();
    match matches[..] {
        [only] => Ok(only),
        [] => {
            let names = package.bundles.iter().map(|bundle| bundle.name.as_str());
            Err(Error::UnknownBundle(UnknownBundle {
                name: release.to_owned(),
                suggestion: nearest(release, names).map(str::to_owned),
                is_former_release: false,
            }))
        }
        [..] => {
            let names = matches.iter().map(|bundle| bundle.name.clone());
            Err(Error::AmbiguousVersion(names.collect()))
        }
    }
}
