//! The answers of the JSON API that no command prints. Their doc comments become descriptions in
//! `web/openapi.json`.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::load::{PulledImage, ValidationResult};
use crate::plan::status::Report;

/// Describes the catalog in service, and how the last reload went.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StatusAnswer<'a> {
    /// The catalog has this many bundles.
    pub bundles: usize,
    /// Replicas that serve the same files have the same digest.
    pub digest: &'a str,
    /// The catalog comes from the cache, because a source could not be reached at the start.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fallback: bool,
    /// This changes whenever the answer of `findings` does.
    pub findings_revision: String,
    /// The catalog was read from these images.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<ImageAnswer>,
    /// --permissive has left these packages out of the catalog in service.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub left_out: &'a [String],
    /// The catalog was loaded this many seconds after the start of 1970.
    pub loaded_at: u64,
    /// This is the NAME in /catalogs/NAME/.
    pub name: &'a str,
    /// The catalog has this many packages.
    pub packages: usize,
    /// This says why the sources as they are now are not what is served.
    pub reload_error: Option<String>,
    /// The catalog has this many warnings.
    pub warnings: usize,
}

/// Describes an image that the catalog in service was read from.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SourceImage")]
pub struct ImageAnswer {
    /// This is the digest of the manifest or index that was pulled.
    pub digest: String,
    /// This is the image as the command line or a template names it.
    pub source: String,
    /// The policy or --verify-key asked for a signature, and the image has one.
    pub verified: bool,
}

impl From<PulledImage> for ImageAnswer {
    fn from(image: PulledImage) -> Self {
        Self {
            digest: image.digest,
            source: image.source,
            verified: image.is_verified,
        }
    }
}

/// The errors and warnings of a catalog, and whether it passed validation.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Findings")]
pub struct FindingsAnswer<'a> {
    #[serde(flatten)]
    pub result: ValidationResult<'a>,
    /// --permissive has left these packages out of the catalog in service.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub left_out: &'a [String],
    /// This says what cannot be known of a catalog that the server did not load itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

/// Gives the state of a cluster's operators.
#[derive(Serialize, JsonSchema)]
pub struct ClusterAnswer {
    #[serde(flatten)]
    pub report: Report,
    /// The objects name these catalogs. Each is a value for the parameter `catalog`.
    pub catalogs: BTreeSet<String>,
}

/// Says why a request failed.
#[derive(Serialize, JsonSchema)]
pub struct ErrorAnswer {
    /// This gives the cause, with the nearest names where one was not found.
    pub error: String,
    /// These are the nearest names again, for programs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<Suggestion>,
}

/// Gives a value that was probably meant for a parameter of the request.
#[derive(Serialize, JsonSchema)]
pub struct Suggestion {
    pub parameter: &'static str,
    pub value: String,
}
