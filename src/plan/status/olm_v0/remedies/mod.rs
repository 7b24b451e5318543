//! The remedies that several causes share. Each is tried before it is given.

pub mod channel;
pub mod retry;
