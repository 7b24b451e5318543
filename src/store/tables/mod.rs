//! Maps the model to rows and back. Each file writes and reads the tables of one kind of thing.

pub mod api;
pub mod body;
pub mod bundle;
pub mod channel;
pub mod csv;
pub mod deprecation;
pub mod dictionary;
pub mod document;
pub mod icon;
pub mod listing;
pub mod load_record;
pub mod manifests;
pub mod package;
pub mod property;
mod sql;
