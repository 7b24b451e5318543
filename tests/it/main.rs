//! Tests of the real binary, through its command line and its sockets.

mod compat;
mod conformance;
mod curate;
mod docs;
mod faults;
mod grpc;
mod http;
mod layers;
mod legacy;
mod many;
mod operations;
mod plan;
mod promises;
mod releases;
mod remote;
mod status;
mod store;
mod support;
mod syntax;
mod templates;
mod upgrades;
mod validate;
