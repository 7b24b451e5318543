//! What a package holds, in brief and in full. Any graph can be listed, valid or not.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::order::{Releases, naturally};
use crate::model::{Api, Bundle, Channel, Graph, PackageContents, schema};

/// The most characters in [`About::summary`].
const SUMMARY_LENGTH: usize = 200;

/// What a ClusterServiceVersion says to people.
#[derive(Debug, Default)]
pub struct Storefront {
    pub display_name: String,
    pub summary: String,
    pub description: String,
    pub provider: String,
    pub keywords: Vec<String>,
    pub categories: String,
}

impl Storefront {
    /// The bundle that speaks for a package: the head of its default channel, or else the newest that has a CSV.
    pub fn speaker(contents: &PackageContents) -> Option<&Bundle> {
        let releases = Releases::new(&contents.bundles);
        let head = default_head(contents)
            .and_then(|head| releases.bundle(head))
            .filter(|head| head.has_csv);
        let with_csv = contents.bundles.iter().filter(|bundle| bundle.has_csv);
        head.or_else(|| with_csv.max_by(|a, b| releases.compare(&a.name, &b.name)))
    }
}

/// What [`Summary`] and [`Listing`] share. A text that the catalog lacks is empty.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct About {
    pub name: String,
    pub display_name: String,
    /// One line.
    pub summary: String,
    pub provider: String,
    pub keywords: Vec<String>,
    pub has_icon: bool,
    pub default_channel: String,
    /// Of the default channel, if that has exactly one.
    pub head: Option<String>,
    /// Of the head.
    pub version: Option<String>,
    pub deprecation: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub about: About,
    pub channels: Vec<String>,
    pub bundles: usize,
    /// The long description and the categories, in lower case.
    #[serde(skip)]
    pub(super) prose: String,
    #[serde(skip)]
    pub(super) apis: Vec<ProvidedApi>,
}

/// An API that some bundle of a package provides.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProvidedApi {
    pub group: String,
    pub version: String,
    pub kind: String,
    /// Whether the head of the default channel provides it.
    pub at_head: bool,
}

impl ProvidedApi {
    pub fn api(&self) -> Api {
        Api {
            group: self.group.clone(),
            version: self.version.clone(),
            kind: self.kind.clone(),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    #[serde(flatten)]
    pub about: About,
    /// Markdown.
    pub description: String,
    pub channels: Vec<ListedChannel>,
    /// Oldest first.
    pub bundles: Vec<ListedBundle>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedChannel {
    pub name: String,
    pub is_default: bool,
    /// Exactly one, in a valid channel.
    pub heads: Vec<String>,
    pub deprecation: Option<String>,
    /// Oldest first.
    pub entries: Vec<ListedEntry>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedEntry {
    pub bundle: String,
    pub version: Option<String>,
    pub is_head: bool,
    pub replaces: Option<String>,
    pub skips: Vec<String>,
    pub skip_range: Option<String>,
    pub deprecation: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ListedBundle {
    pub name: String,
    pub version: Option<String>,
    pub image: String,
    pub channels: Vec<String>,
    pub deprecation: Option<String>,
}

impl About {
    fn new(contents: &PackageContents, storefront: &Storefront, has_icon: bool) -> Self {
        let head = default_head(contents);
        let is_prose = |line: &&str| line.starts_with(char::is_alphanumeric);
        let opening = || {
            description(contents, storefront)
                .lines()
                .map(str::trim)
                .find(is_prose)
                .unwrap_or_default()
        };
        let summary = if storefront.summary.trim().is_empty() {
            opening()
        } else {
            &storefront.summary
        };
        let mut summary = summary.split_whitespace().collect::<Vec<_>>().join(" ");
        if let Some((end, _)) = summary.char_indices().nth(SUMMARY_LENGTH) {
            summary.replace_range(end.., "…");
        }
        Self {
            name: contents.name.clone(),
            display_name: storefront.display_name.clone(),
            summary,
            provider: storefront.provider.clone(),
            keywords: storefront.keywords.clone(),
            has_icon,
            default_channel: default_channel(contents).to_owned(),
            head: head.map(str::to_owned),
            version: head.and_then(|head| Releases::new(&contents.bundles).shown_version(head)),
            deprecation: Deprecated::new(contents).message(schema::PACKAGE, ""),
        }
    }
}

impl Summary {
    /// `apis` is given the head of the default channel.
    pub fn new<E>(
        contents: &PackageContents,
        storefront: &Storefront,
        has_icon: bool,
        apis: impl FnOnce(Option<&str>) -> Result<Vec<ProvidedApi>, E>,
    ) -> Result<Self, E> {
        let mut channels: Vec<String> = contents
            .channels
            .iter()
            .map(|channel| channel.name.clone())
            .collect();
        channels.sort_by(|a, b| naturally(a, b));
        Ok(Self {
            about: About::new(contents, storefront, has_icon),
            channels,
            bundles: contents.bundles.len(),
            prose: format!(
                "{}\n{}",
                description(contents, storefront),
                storefront.categories
            )
            .to_lowercase(),
            apis: apis(default_head(contents))?,
        })
    }
}

impl Listing {
    pub fn new(contents: &PackageContents, storefront: &Storefront, has_icon: bool) -> Self {
        let (releases, deprecated) = (Releases::new(&contents.bundles), Deprecated::new(contents));
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let mut in_order: Vec<_> = contents.channels.iter().collect();
        in_order.sort_by(|a, b| naturally(&a.name, &b.name));

        let mut channels_of: HashMap<&str, Vec<String>> = HashMap::new();
        let mut channels = Vec::new();
        for channel in in_order {
            let graph = Graph::new(&channel.entries);
            let heads: HashSet<usize> = heads(channel).into_iter().collect();
            let mut entries = Vec::new();
            for (index, entry) in channel.entries.iter().enumerate() {
                if graph.find(&entry.name) == Some(index) {
                    channels_of
                        .entry(&entry.name)
                        .or_default()
                        .push(channel.name.clone());
                }
                entries.push(ListedEntry {
                    bundle: entry.name.clone(),
                    version: releases.shown_version(&entry.name),
                    is_head: heads.contains(&index),
                    replaces: entry.replaces.clone(),
                    skips: entry.skips.clone(),
                    skip_range: entry.skip_range.clone(),
                    deprecation: deprecated.message(schema::BUNDLE, &entry.name),
                });
            }
            entries.sort_by(|a, b| releases.compare(&a.bundle, &b.bundle));
            channels.push(ListedChannel {
                name: channel.name.clone(),
                is_default: channel.name == default_channel(contents),
                heads: entries
                    .iter()
                    .filter(|entry| entry.is_head)
                    .map(|entry| entry.bundle.clone())
                    .collect(),
                deprecation: deprecated.message(schema::CHANNEL, &channel.name),
                entries,
            });
        }

        let bundle = |bundle: &Bundle| ListedBundle {
            name: bundle.name.clone(),
            version: given(&bundle.full_version()),
            image: bundle.image.clone().unwrap_or_default(),
            channels: channels_of
                .get(bundle.name.as_str())
                .cloned()
                .unwrap_or_default(),
            deprecation: deprecated.message(schema::BUNDLE, &bundle.name),
        };
        let mut bundles: Vec<_> = contents.bundles.iter().map(bundle).collect();
        bundles.sort_by(|a, b| releases.compare(&a.name, &b.name));
        let description = description(contents, storefront).to_owned();
        Self {
            about: About::new(contents, storefront, has_icon),
            description,
            channels,
            bundles,
        }
    }
}

/// A package's deprecation messages, by the schema and the name of what they are about.
pub(super) struct Deprecated<'a>(pub HashMap<(&'a str, &'a str), &'a str>);

impl<'a> Deprecated<'a> {
    pub fn new(contents: &'a PackageContents) -> Self {
        let entries = contents
            .deprecations
            .iter()
            .flat_map(|list| &list.entries)
            .rev();
        Self(
            entries
                .map(|entry| {
                    (
                        (&*entry.schema, entry.name.as_deref().unwrap_or_default()),
                        &*entry.message,
                    )
                })
                .collect(),
        )
    }

    pub fn message(&self, schema: &str, name: &str) -> Option<String> {
        self.0
            .get(&(schema, name))
            .map(|&message| message.to_owned())
    }
}

pub(super) fn default_channel(contents: &PackageContents) -> &str {
    contents.default_channel().unwrap_or_default()
}

fn default_head(contents: &PackageContents) -> Option<&str> {
    let channel = contents
        .channels
        .iter()
        .find(|channel| channel.name == default_channel(contents))?;
    Some(&channel.entries[channel.head()?].name)
}

/// The one that is served or, if there is none, all that could be.
pub(super) fn heads(channel: &Channel) -> Vec<usize> {
    channel
        .head()
        .map_or_else(|| Graph::new(&channel.entries).heads(), |head| vec![head])
}

fn description<'a>(contents: &'a PackageContents, storefront: &'a Storefront) -> &'a str {
    match contents.declarations.first() {
        Some(package) if storefront.description.is_empty() => &package.description,
        _ => &storefront.description,
    }
}
