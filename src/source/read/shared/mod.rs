//! What several readers have in common.

pub mod config_map;
pub mod declared_heads;
pub mod document_files;
pub mod linked_package;
pub mod whole_file;
