//! The generated gRPC messages, and the model's encoding as them. Knows nothing of SQL or sockets.

pub mod bundle;
mod codec;
mod compatibility;
mod document;
mod generated;
mod planning;
mod status;

pub use bundle::EncodedBundle;
pub use codec::Codec;
pub use document::to_struct;
pub use generated::{DESCRIPTORS, api, v1};
pub use planning::Error as RequestError;
