//! The `--release` arguments of `plan`, and the catalogs that they give or imply.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};

use super::catalogs::{CatalogArgument, LoadedCatalog, load_catalogs, parse_catalog};
use super::input::Input;
use crate::cli::sources::SourceFlags;
use crate::load;
use crate::model::names::{Quoted, is_dns_subdomain};
use crate::plan::releases::{Release, image_for_release, release_of_image, releases_between};
use crate::plan::{CatalogSource, OpenShiftRelease, Source};
use crate::store::Snapshot;

/// One `--release`.
#[derive(Clone)]
pub struct ReleaseArgument {
    version: OpenShiftRelease,
    content: Content,
}

#[derive(Clone)]
enum Content {
    /// The release is a target, for which the catalogs are to be found.
    Derived,
    /// This stands for whichever catalog a Subscription names.
    Unnamed(PathBuf),
    Named(CatalogArgument),
}

pub fn parse_release(text: &str) -> anyhow::Result<ReleaseArgument> {
    let (version, rest) = match text.split_once('=') {
        Some((version, rest)) => (version, Some(rest)),
        None => (text, None),
    };
    let is_named = |rest: &str| {
        rest.split_once('=')
            .is_some_and(|(key, _)| key.splitn(2, '/').all(is_dns_subdomain))
    };
    let content = match rest {
        None => Content::Derived,
        Some("") => bail!("write it as RELEASE, RELEASE=SOURCE or RELEASE=NAME=SOURCE"),
        Some(rest) if is_named(rest) => Content::Named(parse_catalog(rest)?),
        Some(rest) => Content::Unnamed(rest.into()),
    };
    Ok(ReleaseArgument {
        version: OpenShiftRelease::parse(version)?,
        content,
    })
}

/// The catalogs of each release from the cluster's own to the target.
#[derive(Default)]
pub struct ReleaseContents {
    by_release: Vec<(OpenShiftRelease, Vec<LoadedCatalog>)>,
    /// These were given for every release.
    common: Vec<LoadedCatalog>,
    /// These are the cluster's own, and count in each release that has no other of their name.
    discovered: Vec<LoadedCatalog>,
    pub notes: Vec<String>,
    pub uncertain: Vec<String>,
}

impl ReleaseContents {
    pub fn load(
        arguments: &[ReleaseArgument],
        common: Vec<LoadedCatalog>,
        current: Option<OpenShiftRelease>,
        input: &Input,
        flags: &SourceFlags,
    ) -> anyhow::Result<Self> {
        let current = match current {
            Some(current) => current,
            None => first_release(arguments, input)?,
        };
        let target = arguments.iter().map(|argument| argument.version).max();
        let mut contents = Self {
            common,
            ..Self::default()
        };
        for version in releases_between(current, target.unwrap_or(current))? {
            let given = load_given(arguments, version, flags)?;
            contents.by_release.push((version, given));
        }
        if arguments.iter().any(|argument| argument.version < current) {
            let note = format!("the cluster runs {current}, so earlier releases are left out");
            contents.notes.push(note);
        }
        if arguments.iter().any(ReleaseArgument::is_target) {
            contents.derive(current, input, flags)?;
        }
        Ok(contents)
    }

    pub fn releases(&self) -> Vec<Release<'_>> {
        let releases = self.by_release.iter().zip(self.snapshots());
        releases
            .map(|(&(version, _), catalogs)| Release {
                version,
                sources: catalogs.into_iter().map(|(source, _)| source).collect(),
            })
            .collect()
    }

    /// Returns the catalogs of each release, each with the snapshot that holds it.
    pub fn snapshots(&self) -> Vec<Vec<(Source<'_>, &Snapshot)>> {
        let of_release = |index| {
            let mut catalogs = self.given(index);
            for catalog in &self.discovered {
                if !covers(
                    &catalogs,
                    catalog.name.as_deref(),
                    catalog.namespace.as_deref(),
                ) {
                    catalogs.push(catalog);
                }
            }
            let catalogs = catalogs.into_iter();
            catalogs
                .map(|own| (own.as_source(), &own.snapshot))
                .collect()
        };
        (0..self.by_release.len()).map(of_release).collect()
    }

    /// Returns a release's own catalogs, and the common ones that it has not named.
    fn given(&self, index: usize) -> Vec<&LoadedCatalog> {
        let (_, own) = &self.by_release[index];
        let is_replaced = |common: &LoadedCatalog| {
            own.iter()
                .any(|own| own.name == common.name && own.namespace == common.namespace)
        };
        let common = self.common.iter().filter(|common| !is_replaced(common));
        own.iter().chain(common).collect()
    }

    /// Reads the cluster's catalogs as `status` does, and pulls their images of the later releases.
    fn derive(
        &mut self,
        current: OpenShiftRelease,
        input: &Input,
        flags: &SourceFlags,
    ) -> anyhow::Result<()> {
        let given: Vec<Source<'_>> = self
            .given(0)
            .into_iter()
            .map(LoadedCatalog::as_source)
            .collect();
        let discovered = input.discovery(&given).load_for_operators();
        let notes: Vec<String> = discovered.notes.iter().map(ToString::to_string).collect();
        for (object, snapshot) in discovered.into_catalog_sources() {
            self.discovered.push(LoadedCatalog {
                namespace: object.namespace,
                name: Some(object.name),
                snapshot,
            });
        }
        let subscribed = subscribed_sources(input);
        for source in &input.state.catalog_sources {
            let is_among = |catalogs: &[&LoadedCatalog]| {
                covers(catalogs, Some(&source.name), source.namespace.as_deref())
            };
            if !is_among(&Vec::from_iter(&self.discovered)) {
                let is_same = |own: &&CatalogSource| std::ptr::eq(*own, source);
                if !subscribed.iter().any(is_same) {
                    continue;
                }
                let name = Quoted(&source.name);
                let causes = notes.join("; ");
                ensure!(
                    is_among(&self.given(0)),
                    "cannot read catalog {name} of {current}: {causes}"
                );
            }
            self.derive_one(source, current, flags)?;
        }
        self.notes.extend(notes);
        Ok(())
    }

    fn derive_one(
        &mut self,
        source: &CatalogSource,
        current: OpenShiftRelease,
        flags: &SourceFlags,
    ) -> anyhow::Result<()> {
        let name = Quoted(&source.name);
        for index in 1..self.by_release.len() {
            if covers(
                &self.given(index),
                Some(&source.name),
                source.namespace.as_deref(),
            ) {
                continue;
            }
            let (version, catalogs) = &mut self.by_release[index];
            let image = source.details.image.as_deref();
            let Some(image) = image.and_then(|own| image_for_release(own, current, *version))
            else {
                self.uncertain.push(format!(
                    "catalog {name} has no image with {current} in its tag, so it is assumed not \
                     to change"
                ));
                return Ok(());
            };
            // The scheme keeps a cluster's text from being taken for a local path.
            let request = flags.to_request(&[format!("docker://{image}").into()])?;
            let snapshot = load::inspect(&request)
                .with_context(|| format!("cannot read catalog {name} of {version}"))?;
            self.notes.push(format!(
                "catalog {name} of {version} was read from {}",
                Quoted(&image)
            ));
            catalogs.push(LoadedCatalog {
                namespace: source.namespace.clone(),
                name: Some(source.name.clone()),
                snapshot,
            });
        }
        Ok(())
    }
}

impl ReleaseArgument {
    pub fn sources(&self) -> &[PathBuf] {
        match &self.content {
            Content::Derived => &[],
            Content::Unnamed(source) => std::slice::from_ref(source),
            Content::Named(catalog) => &catalog.sources,
        }
    }

    fn is_target(&self) -> bool {
        matches!(self.content, Content::Derived)
    }
}

/// Works out the release of a cluster that does not report one.
fn first_release(arguments: &[ReleaseArgument], input: &Input) -> anyhow::Result<OpenShiftRelease> {
    let mut candidates = BTreeSet::new();
    if arguments.iter().any(ReleaseArgument::is_target) {
        let sources = subscribed_sources(input).into_iter();
        let images = sources.filter_map(|source| source.details.image.as_deref());
        candidates.extend(images.filter_map(release_of_image));
    }
    if candidates.is_empty() {
        let with_catalog = arguments.iter().filter(|argument| !argument.is_target());
        candidates.extend(with_catalog.map(|argument| argument.version).min());
    }
    match Vec::from_iter(candidates)[..] {
        [only] => Ok(only),
        _ => bail!("cannot tell which release the cluster runs; give it with --openshift-version"),
    }
}

fn load_given(
    arguments: &[ReleaseArgument],
    version: OpenShiftRelease,
    flags: &SourceFlags,
) -> anyhow::Result<Vec<LoadedCatalog>> {
    let mut named = Vec::new();
    let mut unnamed = Vec::new();
    for argument in arguments.iter().filter(|own| own.version == version) {
        match &argument.content {
            Content::Derived => {}
            Content::Unnamed(source) => unnamed.push(source.clone()),
            Content::Named(catalog) => named.push(catalog.clone()),
        }
    }
    load_catalogs(named, unnamed, flags)
}

fn subscribed_sources(input: &Input) -> Vec<&CatalogSource> {
    input.discovery(&[]).needs.subscribed_catalogs()
}

/// Tells whether one of the catalogs stands for the CatalogSource with this name and namespace.
fn covers(catalogs: &[&LoadedCatalog], name: Option<&str>, namespace: Option<&str>) -> bool {
    catalogs.iter().any(|own| {
        (own.name.is_none() || own.name.as_deref() == name)
            && (own.namespace.is_none() || own.namespace.as_deref() == namespace)
    })
}
