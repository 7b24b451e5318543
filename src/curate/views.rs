//! The answers of `list` and `search`, in the shape of their JSON.
//!
//! These types are for output only. Their doc comments are the descriptions of the HTTP API.

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::Api;

/// What every answer says about a package. A text that the catalog lacks is empty.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PackageHeaderView {
    pub name: String,
    pub display_name: String,
    /// A description on one line.
    pub summary: String,
    pub provider: String,
    pub keywords: Vec<String>,
    pub has_icon: bool,
    pub default_channel: String,
    /// The head of the default channel, if it has exactly one.
    pub head: Option<String>,
    /// The version of that head.
    pub version: Option<String>,
    /// The message of the package's deprecation notice.
    pub deprecation: Option<String>,
}

/// A package as one item of a list.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PackageSummaryView {
    #[serde(flatten)]
    pub header: PackageHeaderView,
    /// The names of the channels.
    pub channels: Vec<String>,
    /// The number of bundles.
    pub bundles: usize,
}

/// A package with all its channels and bundles.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PackageListingView {
    #[serde(flatten)]
    pub header: PackageHeaderView,
    /// The long description, which is Markdown and is untrusted.
    pub description: String,
    pub channels: Vec<ChannelListingView>,
    /// The bundles, oldest first.
    pub bundles: Vec<BundleListingView>,
}

/// A channel of a package.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChannelListingView {
    pub name: String,
    pub is_default: bool,
    /// The names of the heads, of which a valid channel has exactly one.
    pub heads: Vec<String>,
    /// The message of the channel's deprecation notice.
    pub deprecation: Option<String>,
    /// The entries, oldest first.
    pub entries: Vec<EntryListingView>,
}

/// An entry of a channel, with its upgrade edges.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EntryListingView {
    pub bundle: String,
    pub version: Option<String>,
    pub is_head: bool,
    pub replaces: Option<String>,
    pub skips: Vec<String>,
    pub skip_range: Option<String>,
    /// The message of the bundle's deprecation notice.
    pub deprecation: Option<String>,
}

/// A bundle of a package.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BundleListingView {
    pub name: String,
    pub version: Option<String>,
    /// The bundle image, which is empty if the bundle has none.
    pub image: String,
    /// The names of the channels that hold the bundle.
    pub channels: Vec<String>,
    /// The message of the bundle's deprecation notice.
    pub deprecation: Option<String>,
}

/// The packages that match a search.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SearchView<'a> {
    /// The best match comes first.
    pub packages: Vec<SearchHitView<'a>>,
    /// What was probably meant, if no package has one of the words or APIs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<SuggestionView<'a>>,
}

/// A corrected search.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SuggestionView<'a> {
    /// Its whole text, with `api:` before each API.
    pub query: String,
    /// What it finds.
    pub packages: Vec<SearchHitView<'a>>,
}

/// A package that a search has found.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchHitView<'a> {
    #[serde(flatten)]
    pub package: &'a PackageSummaryView,
    /// The provided APIs that matched.
    pub apis: Vec<&'a ProvidedApiView>,
    /// The words of the search that the package lacks, other than stop words such as "operator".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_words: Vec<String>,
}

/// An API that some bundle of a package provides.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProvidedApiView {
    pub group: String,
    pub version: String,
    pub kind: String,
    /// Whether the head of the default channel provides it.
    pub at_head: bool,
    /// That head if it does, or else the newest bundle that provides it.
    pub bundle: String,
    pub bundle_version: String,
    /// A channel that holds that bundle, and the default one if possible.
    pub channel: Option<String>,
}

impl ProvidedApiView {
    pub fn to_api(&self) -> Api {
        Api {
            group: self.group.clone(),
            version: self.version.clone(),
            kind: self.kind.clone(),
        }
    }
}
