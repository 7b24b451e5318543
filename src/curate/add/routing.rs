//! Decides whether a bundle belongs in one of several catalogs, and which part of its
//! `release-config.yaml` applies there.

use super::openshift::{InvalidVersions, OpenShiftVersions, release_in_name};
use crate::model::names::{Quoted, listed};
use crate::model::release_config::{ReleaseConfig, TemplateRelease};
use crate::plan::OpenShiftRelease;

/// What a bundle and its user say of where it goes.
#[derive(Clone, Copy, Debug)]
pub struct Router<'a> {
    pub config: Option<&'a ReleaseConfig>,
    /// The bundle's `com.redhat.openshift.versions`.
    pub openshift_versions: Option<&'a str>,
    /// A user who names one destination means it, while of several the bundle chooses.
    pub has_several_destinations: bool,
    /// The user has named the channels, so the release config is not needed for those.
    pub has_channel_flags: bool,
}

/// How a bundle enters one destination.
#[derive(Debug)]
pub enum Route<'a> {
    /// It goes by its annotations and its CSV.
    Declared,
    /// It goes by these items of its release config.
    Configured(Vec<&'a TemplateRelease>),
    LeftOut(LeftOut),
}

/// The reason that a bundle does not belong in a destination.
#[derive(Debug, thiserror::Error)]
pub enum LeftOut {
    #[error(
        "it is for OpenShift {release}, and the bundle's `com.redhat.openshift.versions` is {}",
        Quoted(.versions)
    )]
    OtherOpenShift {
        release: OpenShiftRelease,
        versions: String,
    },
    #[error("the bundle's release-config.yaml does not release it there")]
    NotConfigured,
    #[error("it has no bundle of that name")]
    NoSuchBundle,
}

/// Nothing tells how a bundle enters a destination.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    InvalidVersions(#[from] InvalidVersions),
    #[error(
        "the bundle has `com.redhat.openshift.versions`, but this catalog's OpenShift release is \
         unknown: give it as in --to 4.18=PATH"
    )]
    UnknownRelease,
    #[error(
        "the bundle's release-config.yaml differs for {}, and it is unknown which applies here: \
         add to the template, give the release as in --to 4.18=PATH, or use --channel",
        listed(.0.iter().map(String::as_str))
    )]
    AmbiguousConfig(Vec<String>),
    #[error(
        "the bundle's release-config.yaml names tiers of the semver template {}, and not channels: \
         add the bundle to that template and render it, or give --channel",
        Quoted(.0)
    )]
    RenderedFromSemver(String),
}

impl<'a> Router<'a> {
    /// Routes the bundle to a template of this file name, or else to a catalog folder.
    pub fn route(
        self,
        template: Option<&str>,
        release: Option<OpenShiftRelease>,
    ) -> Result<Route<'a>, Error> {
        let route = match self.config {
            Some(config) => self.by_config(config, template, release)?,
            None => Route::Declared,
        };
        let is_named_by_config = matches!(&route, Route::Configured(items)
            if items.iter().any(|item| Some(item.template.as_str()) == template));
        let is_decided = is_named_by_config || matches!(route, Route::LeftOut(_));
        if is_decided || !self.has_several_destinations || self.openshift_versions.is_none() {
            return Ok(route);
        }
        let left_out = self.by_openshift_versions(release.ok_or(Error::UnknownRelease)?)?;
        Ok(left_out.map_or(route, Route::LeftOut))
    }

    /// Returns the reason that the bundle is not for a release of OpenShift, if there is one.
    pub fn by_openshift_versions(
        self,
        release: OpenShiftRelease,
    ) -> Result<Option<LeftOut>, InvalidVersions> {
        let Some(versions) = self.openshift_versions else {
            return Ok(None);
        };
        let is_held = OpenShiftVersions::parse(versions)?.contains(release);
        let versions = versions.to_owned();
        Ok((!is_held).then_some(LeftOut::OtherOpenShift { release, versions }))
    }

    fn by_config(
        self,
        config: &'a ReleaseConfig,
        template: Option<&str>,
        release: Option<OpenShiftRelease>,
    ) -> Result<Route<'a>, Error> {
        let names = match self.templates_for(config, template, release) {
            Some(names) => names,
            None if are_all_alike(config) => {
                Vec::from_iter(template_names(config).first().copied())
            }
            None if self.has_channel_flags => return Ok(Route::Declared),
            None => {
                let names = template_names(config).into_iter().map(str::to_owned);
                return Err(Error::AmbiguousConfig(names.collect()));
            }
        };
        let items: Vec<_> = names.iter().flat_map(|name| config.items(name)).collect();
        let Some(first) = items.first() else {
            let is_overruled = self.has_channel_flags && !self.has_several_destinations;
            return Ok(match is_overruled {
                true => Route::Declared,
                false => Route::LeftOut(LeftOut::NotConfigured),
            });
        };
        let mut mappings = config.mappings.iter();
        let is_semver = mappings.any(|map| map.is_semver && map.template == first.template);
        if is_semver && template.is_none() {
            return match self.has_channel_flags {
                true => Ok(Route::Declared),
                false => Err(Error::RenderedFromSemver(first.template.clone())),
            };
        }
        Ok(Route::Configured(items))
    }

    /// Returns the templates that a destination is, or is rendered from, if anything tells.
    fn templates_for<'n>(
        self,
        config: &'n ReleaseConfig,
        template: Option<&'n str>,
        release: Option<OpenShiftRelease>,
    ) -> Option<Vec<&'n str>> {
        if let Some(name) = template {
            let is_known = !config.items(name).is_empty()
                || config.mappings.iter().any(|map| map.template == name);
            return (is_known || self.has_several_destinations).then(|| vec![name]);
        }
        let release = release?;
        let is_for_release = |name: &str| release_in_name(name) == Some(release);
        if config.mappings.is_empty() {
            let mut names = template_names(config);
            names.retain(|name| is_for_release(name));
            return (!names.is_empty()).then_some(names);
        }
        let mappings = config.mappings.iter();
        let of_release =
            mappings.filter(|map| map.catalogs.iter().any(|name| is_for_release(name)));
        Some(of_release.map(|map| map.template.as_str()).collect())
    }
}

/// Returns the names of a config's templates, each once.
fn template_names(config: &ReleaseConfig) -> Vec<&str> {
    let mut names: Vec<&str> = config
        .templates
        .iter()
        .map(|item| &*item.template)
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Tells whether every template gets the same channels and edges.
fn are_all_alike(config: &ReleaseConfig) -> bool {
    let content = |name: &str| {
        let items = config.items(name).into_iter();
        items.map(|item| {
            (
                &item.channels,
                &item.replaces,
                &item.skips,
                &item.skip_range,
            )
        })
    };
    let names = template_names(config);
    names
        .windows(2)
        .all(|pair| content(pair[0]).eq(content(pair[1])))
}
