//! The rules for adding a release to a package: what may be added, in which channels, and what
//! becomes of the default channel.

mod placement;

use std::collections::HashSet;

pub use placement::{ByVersion, Placement};

use super::order::BundleIndex;
use crate::check::{self, Finding, Findings, Severity};
use crate::model::names::Quoted;
use crate::model::{Bundle, Channel, Entry, Mode, Package, PackageContents, image};

/// A bundle to add, and where it asks to go.
#[derive(Debug)]
pub struct NewRelease {
    pub bundle: Bundle,
    /// Its entry, with the edges that it declares.
    pub entry: Entry,
    pub channels: Vec<String>,
    /// The default channel that it declares, which counts only for a new package.
    pub default_channel: Option<String>,
    /// Where its edges come from, if a flag or a `ci.yaml` says.
    pub mode: Option<Mode>,
}

/// What a user asks for, in place of what a bundle declares.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The channels to join. If there are none, the bundle's own stand.
    pub channels: Vec<String>,
    pub replaces: Option<Replaces>,
    /// Bundles to skip, beside those that the bundle names.
    pub skips: Vec<String>,
}

/// What a user says that a release replaces.
#[derive(Clone, Debug)]
pub enum Replaces {
    Nothing,
    Bundle(String),
}

/// How a package changes to take in a release. The result is valid.
#[derive(Debug)]
pub struct Changes {
    /// One for each of its channels that lacks the release.
    pub placements: Vec<Placement>,
    pub default_channel: DefaultChannel,
    /// The warnings that the package did not have before.
    pub warnings: Vec<Finding>,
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
        "nothing is written, since {} would not be valid with {}; --replaces, --skips and \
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

impl NewRelease {
    /// Puts what the user asks for in place of what the bundle declares.
    pub fn apply(&mut self, overrides: &Overrides) {
        if !overrides.channels.is_empty() {
            self.channels.clone_from(&overrides.channels);
        }
        if overrides.replaces.is_none() && overrides.skips.is_empty() {
            return;
        }
        // Another mode ignores the declared edges, so they must not come back with this one.
        if self.mode.is_some_and(|mode| mode != Mode::Replaces) {
            self.entry = self.entry.without_edges();
        }
        self.mode = Some(Mode::Replaces);
        match &overrides.replaces {
            None => {}
            Some(Replaces::Nothing) => self.entry.replaces = None,
            Some(Replaces::Bundle(name)) => self.entry.replaces = Some(name.clone()),
        }
        for skip in &overrides.skips {
            if !self.entry.skips.contains(skip) {
                self.entry.skips.push(skip.clone());
            }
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

    check::bundle(&release.bundle, &mut findings);
    findings.append(check_package(&after));
    if findings.errors() > 0 {
        let is_error = |finding: &&Finding| finding.code.severity() == Severity::Error;
        return Err(Error::Invalid {
            package: after.name,
            bundle: release.bundle.name.clone(),
            errors: findings.kept().iter().filter(is_error).cloned().collect(),
        });
    }
    Ok(Changes {
        placements,
        default_channel,
        warnings: new_findings(&findings, &check_package(before)),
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
        let placement = Placement::choose(&release.entry, mode, channel, &bundles);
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

/// Applies the rules of a package and of its channels.
fn check_package(package: &PackageContents) -> Findings {
    let mut findings = Findings::default();
    for channel in &package.channels {
        check::channel(channel, &mut findings);
    }
    check::package(package, std::slice::from_ref(&package.name), &mut findings);
    findings
}

fn new_findings(after: &Findings, before: &Findings) -> Vec<Finding> {
    let known: HashSet<&String> = before.kept().iter().map(|old| &old.message).collect();
    let is_new = |finding: &&Finding| !known.contains(&finding.message);
    after.kept().iter().filter(is_new).cloned().collect()
}
