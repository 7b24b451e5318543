//! The rules for adding a release to a package: what may be added, in which channels, and what
//! becomes of the default channel.

pub mod openshift;
mod placement;
mod release;
pub mod routing;

pub use placement::{ByVersion, Placement};
pub use release::{NewRelease, Overrides, Replaces};

use super::order::BundleIndex;
use super::revision::{Invalid, Revision};
use crate::check::{self, Finding, Findings};
use crate::model::names::Quoted;
use crate::model::{Bundle, Channel, Mode, Package, PackageContents, image};

/// How a package changes to take in a release. The result is valid.
#[derive(Debug)]
pub struct Changes {
    /// One for each of its channels that lacks the release.
    pub placements: Vec<Placement>,
    pub default_channel: DefaultChannel,
    pub revision: Revision,
}

/// What becomes of a package's default channel.
#[derive(Clone, Debug)]
pub enum DefaultChannel {
    Unchanged,
    /// It stays, although the bundle declares another.
    KeptOverBundle {
        kept: Option<String>,
        declared: String,
    },
    /// It is changed to this one, or a new package gets this one.
    Set(String),
}

/// A release cannot be added.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the catalog has {} already, with {difference}: give the release a new version, or remove \
         that document first",
        Quoted(.bundle)
    )]
    AlreadyPublished {
        bundle: String,
        difference: Difference,
    },
    #[error(
        "nothing was written, because {} would not be valid with {}; --replaces, --skips and \
         --channel change where it goes",
        Quoted(.package),
        Quoted(.bundle)
    )]
    Invalid {
        package: String,
        bundle: String,
        errors: Vec<Finding>,
    },
}

/// What a published bundle has that a new one of the same name does not.
#[derive(Debug, thiserror::Error)]
pub enum Difference {
    #[error("no image")]
    NoImage,
    #[error("the image {}", Quoted(.0))]
    Image(String),
    #[error("other contents")]
    Contents,
}

impl Changes {
    /// Describes how a semver template has taken in a bundle, given the package that it generates.
    pub fn generated(
        before: &PackageContents,
        after: PackageContents,
        bundle: &str,
    ) -> Result<Self, Error> {
        let revision = Revision::new(before, after, Findings::default());
        let revision = revision.map_err(|invalid| Error::invalid(invalid, bundle))?;
        let changed = revision.changed_entries().into_iter();
        let placements = changed
            .filter(|(_, entry)| entry.name == bundle)
            .map(|(channel, entry)| Placement::new(channel, entry.clone()))
            .collect();
        Ok(Self {
            placements,
            default_channel: DefaultChannel::Unchanged,
            revision,
        })
    }
}

impl Error {
    fn invalid(Invalid { package, errors }: Invalid, bundle: &str) -> Self {
        Self::Invalid {
            package,
            bundle: bundle.to_owned(),
            errors,
        }
    }
}

/// Refuses a bundle that differs from the published one of its name. Clusters that have installed
/// a name never look at it again, so what the name stands for must not change.
pub fn check_same_as_published(
    new: &Bundle,
    published: &Bundle,
    has_same_document: bool,
) -> Result<(), Error> {
    let difference = if published.image != new.image {
        match &published.image {
            Some(image) => Difference::Image(image.clone()),
            None => Difference::NoImage,
        }
    } else if has_same_document || is_pinned_by_digest(published) {
        return Ok(());
    } else {
        Difference::Contents
    };
    let bundle = new.name.clone();
    Err(Error::AlreadyPublished { bundle, difference })
}

/// Works out how a package, which need not exist, takes in a release.
///
/// `findings` holds what decoding the bundle's document has found.
pub fn plan(
    before: &PackageContents,
    release: &NewRelease,
    requested_default: Option<&str>,
    mut findings: Findings,
) -> Result<Changes, Error> {
    let mut after = before.clone();
    let placements = place_in_channels(release, &mut after);
    let default_channel = choose_default_channel(&after, release, requested_default);
    if let DefaultChannel::Set(channel) = &default_channel {
        set_default_channel(&mut after, channel);
    }

    // A bundle that is promoted has been loaded without the properties that these rules look at.
    if !release.is_promotion {
        check::bundle(&release.bundle, &mut findings);
    }
    let revision = Revision::new(before, after, findings);
    Ok(Changes {
        placements,
        default_channel,
        revision: revision.map_err(|invalid| Error::invalid(invalid, &release.bundle.name))?,
    })
}

fn is_pinned_by_digest(bundle: &Bundle) -> bool {
    let Some(image) = &bundle.image else {
        return false;
    };
    image::Reference::parse(image).is_ok_and(|reference| reference.digest.is_some())
}

/// Puts the release in each of its channels that lacks it. Missing channels are made.
fn place_in_channels(release: &NewRelease, package: &mut PackageContents) -> Vec<Placement> {
    let name = &release.bundle.name;
    if !package.bundles.iter().any(|bundle| bundle.name == *name) {
        package.bundles.push(release.bundle.clone());
    }
    let bundles = BundleIndex::new(&package.bundles);
    let mode = release.mode.unwrap_or_default();
    let mut placements = Vec::new();
    for channel_name in &release.channels {
        let channel = find_or_add_channel(&mut package.channels, &package.name, channel_name);
        if channel.entries.iter().any(|entry| entry.name == *name) {
            continue;
        }
        let entry = release.entry_in(channel_name);
        let mut placement = Placement::choose(entry, mode, channel, &bundles);
        // Edges that were copied from another channel give way, where those that were asked for
        // would be refused.
        if release.is_promotion && release.mode.is_none() && !placement.is_valid_in(channel) {
            placement = Placement::choose(entry, Mode::Semver, channel, &bundles);
            placement.by_version = Some(ByVersion::EdgesOfAnotherChannel);
        }
        placement.apply(channel);
        placements.push(placement);
    }
    placements
}

fn find_or_add_channel<'a>(
    channels: &'a mut Vec<Channel>,
    package: &str,
    name: &str,
) -> &'a mut Channel {
    match channels.iter().position(|channel| channel.name == name) {
        Some(index) => &mut channels[index],
        None => channels.push_mut(Channel {
            package: package.to_owned(),
            name: name.to_owned(),
            ..Channel::default()
        }),
    }
}

/// Chooses the default channel. A user may always do so; a bundle does only for a new package.
fn choose_default_channel(
    package: &PackageContents,
    release: &NewRelease,
    requested: Option<&str>,
) -> DefaultChannel {
    let exists = |name: &&str| package.channels.iter().any(|channel| channel.name == *name);
    let declared = release.default_channel.as_deref().filter(exists);
    if package.declarations.is_empty() {
        let first = release.channels.first().map(String::as_str);
        return match requested.or(declared).or(first) {
            Some(channel) => DefaultChannel::Set(channel.to_owned()),
            None => DefaultChannel::Unchanged,
        };
    }

    let current = package.default_channel();
    match (requested, declared) {
        (Some(requested), _) if current != Some(requested) => {
            DefaultChannel::Set(requested.to_owned())
        }
        (None, Some(declared)) if current != Some(declared) => DefaultChannel::KeptOverBundle {
            kept: current.map(str::to_owned),
            declared: declared.to_owned(),
        },
        (Some(_) | None, _) => DefaultChannel::Unchanged,
    }
}

/// Sets the default channel, and declares the package if it is new.
fn set_default_channel(package: &mut PackageContents, channel: &str) {
    if package.declarations.is_empty() {
        package.declarations.push(Package {
            name: package.name.clone(),
            ..Package::default()
        });
    }
    package.declarations[0].default_channel = Some(channel.to_owned());
}
