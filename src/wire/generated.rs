//! The code that `build.rs` generates from `proto/`.

/// These are the messages and services of opm.
#[allow(clippy::all, reason = "generated")]
pub mod api {
    include!(concat!(env!("OUT_DIR"), "/api.rs"));
    include!(concat!(env!("OUT_DIR"), "/server/api.rs"));
}

/// These are the messages and services that opshelf adds.
#[allow(clippy::all, reason = "generated")]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/opshelf.v1.rs"));
}

/// Server reflection answers from these compiled `.proto` files.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
