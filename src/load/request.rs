//! What a command asks of a load.

use super::queue::Priority;
use crate::model::{Mode, image};
use crate::source::{KnownDigests, KnownPaths, SourceSpec, fetch};

/// The sources to load, and how to read them.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub sources: Vec<SourceSpec>,
    /// A permissive load leaves out the packages that have errors. Any other fails on an error.
    pub permissive: bool,
    /// Bundle folders are linked in this mode, whatever their `ci.yaml` says.
    pub mode: Option<Mode>,
    /// The template names the image of each bundle folder.
    pub image_template: Option<image::Template>,
    /// If set, a source that is one bundle gives only its `olm.bundle`, with no package around it.
    pub bundles_alone: bool,
    pub priority: Priority,
    pub remote: fetch::Options,
    pub copies: fetch::CopyCache,
    pub known_paths: KnownPaths,
    pub known_digests: KnownDigests,
}

impl Request {
    /// Asks for some sources to be read in the default way.
    pub fn new(sources: Vec<SourceSpec>) -> Self {
        Self {
            sources,
            ..Self::default()
        }
    }
}
