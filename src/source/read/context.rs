//! What a reader may consult besides its own layout.

use crate::model::{Mode, image};
use crate::source::files::FileTable;

/// How to read bundle folders and bundle images.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// This links the bundles, whatever their `ci.yaml` says.
    pub mode: Option<Mode>,
    /// This gives an image to each bundle that has none.
    pub image_template: Option<image::Template>,
    /// If this is set, a source that is one bundle gives only its `olm.bundle`, with no package.
    pub bundles_alone: bool,
}

/// The files and the options of one load.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub files: &'a FileTable,
    pub options: &'a ReadOptions,
}
