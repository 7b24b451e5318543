//! The ways to speak to a registry.

use crate::oci::options::Options;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Tls,
    /// Any certificate is accepted.
    UnverifiedTls,
    PlainHttp,
    /// Any certificate is accepted, and plain HTTP is tried if TLS fails.
    Insecure,
}

impl Transport {
    /// Chooses by the flags, and by whether `registries.conf` calls the registry insecure.
    pub fn choose(options: &Options, is_listed_as_insecure: bool) -> Self {
        if options.use_http {
            Self::PlainHttp
        } else if options.is_insecure || is_listed_as_insecure {
            Self::Insecure
        } else if options.skip_tls_verify {
            Self::UnverifiedTls
        } else {
            Self::Tls
        }
    }
}
