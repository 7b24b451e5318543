//! The ways to speak to a registry.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Tls,
    /// Any certificate is accepted.
    UnverifiedTls,
    PlainHttp,
}
