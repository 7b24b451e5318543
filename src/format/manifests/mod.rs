//! The files that describe operators outside a file-based catalog: CSVs, CRDs, bundle metadata and
//! package manifests.
//!
//! A bundle's files are parsed into a few facts and assembled as an [`AssembledBundle`]. From the
//! model, [`documents`] then writes the file-based documents that the rest of opshelf knows.

mod assembled;
mod coerce;
mod csv;
pub mod csv_lint;
mod csv_shape;
pub mod documents;
mod first_document;
pub mod go_types;
mod kinds;
mod location;
mod metadata;
mod object;
mod package;
pub mod properties;

pub use assembled::AssembledBundle;
pub use csv::{Csv, PackageDisplay, SUBSTITUTES_FOR};
pub use first_document::first_document;
pub use kinds::{CONFIG_MAP_KIND, CSV_KIND};
pub use location::ValueLocation;
pub use metadata::{Annotations, Metadata, read_update_graph};
pub use object::{CrdApi, Manifest};
pub use package::{ChannelHead, PackageManifest};
