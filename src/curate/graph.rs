//! Gathers the upgrade graphs of a package's channels, and OLM's path through one of them.

use serde::Serialize;

use super::diagram::Diagram;
use super::package::{load_existing, sorted_channels};
use crate::model::{Catalog, Detail, PackageContents};
use crate::plan::{self, Budget, ChannelGraph, PathRequest, UpgradePath};

#[derive(Clone, Copy, Debug)]
pub struct GraphRequest<'a> {
    pub package: &'a str,
    /// The one channel to show. Without it all are shown or, with `from`, the default one.
    pub channel: Option<&'a str>,
    /// An installed version or bundle, from which to follow OLM's upgrades.
    pub from: Option<&'a str>,
}

/// The answer of `graph`, in the shape of its JSON.
#[derive(Debug, Serialize)]
pub struct PackageGraphView {
    /// The default channel comes first, and the others follow in natural order.
    pub channels: Vec<ChannelGraph>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<UpgradePath>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] super::error::Error),
    #[error(transparent)]
    Plan(#[from] plan::Error),
    #[error("the package has no channels to draw")]
    NoChannels,
}

/// Whether to list an edge for each pair of bundles. A diagram needs none, and so has no limit to
/// its size.
#[derive(Clone, Copy, PartialEq)]
enum Edges {
    Listed,
    Omitted,
}

/// Returns the graphs with an edge for each bundle in a skipRange.
pub fn with_all_edges(
    catalog: &dyn Catalog,
    request: GraphRequest<'_>,
) -> Result<PackageGraphView, Error> {
    let contents = load_existing(catalog, request.package, Detail::Basic)?;
    build(catalog, &contents, request, Edges::Listed)
}

/// Returns the graphs as a diagram, and the path that is marked in it.
pub fn as_diagram(
    catalog: &dyn Catalog,
    request: GraphRequest<'_>,
) -> Result<(Diagram, Option<UpgradePath>), Error> {
    let contents = load_existing(catalog, request.package, Detail::Basic)?;
    let PackageGraphView { channels, path } = build(catalog, &contents, request, Edges::Omitted)?;
    Ok((Diagram::new(&contents, &channels, path.as_ref()), path))
}

fn build(
    catalog: &dyn Catalog,
    contents: &PackageContents,
    request: GraphRequest<'_>,
    edges: Edges,
) -> Result<PackageGraphView, Error> {
    let budget = Budget::default();
    let path = match request.from {
        Some(from) => Some(plan::path(catalog, &path_request(request, from), &budget)?),
        None => None,
    };

    let path_channel = path.as_ref().map(|path| path.channel.as_str());
    let names = match request.channel.or(path_channel) {
        Some(channel) => vec![channel],
        None => channel_names(contents),
    };
    if names.is_empty() {
        return Err(Error::NoChannels);
    }
    let with_edges = edges == Edges::Listed;
    let mut channels = plan::channel_graphs(catalog, request.package, &names, with_edges, &budget)?;
    channels.sort_by_key(|channel| !channel.is_default);
    Ok(PackageGraphView { channels, path })
}

fn path_request(request: GraphRequest<'_>, from: &str) -> PathRequest {
    PathRequest {
        package: request.package.to_owned(),
        from: from.to_owned(),
        channels: request.channel.into_iter().map(str::to_owned).collect(),
        skip_crds: true,
        ..PathRequest::default()
    }
}

fn channel_names(contents: &PackageContents) -> Vec<&str> {
    let channels = sorted_channels(contents).into_iter();
    let mut names: Vec<&str> = channels.map(|channel| channel.name.as_str()).collect();
    names.dedup();
    names
}
