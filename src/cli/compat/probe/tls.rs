//! The probe's TLS flags.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;

use crate::server::probe::{ClientIdentity, TlsSettings, Trust};

#[derive(Args)]
pub struct TlsFlags {
    /// Speak TLS
    #[arg(long = "tls")]
    pub is_on: bool,
    /// Accept any certificate
    #[arg(long)]
    tls_no_verify: bool,
    /// Trust these PEM authorities, and not the system's
    #[arg(long, value_name = "FILE")]
    tls_ca_cert: Option<PathBuf>,
    /// The name that the certificate must have [default: the host]
    #[arg(long, value_name = "NAME")]
    tls_server_name: Option<String>,
    /// Show this PEM certificate
    #[arg(long, value_name = "FILE", requires = "tls_client_key")]
    tls_client_cert: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, value_name = "FILE", requires = "tls_client_cert")]
    tls_client_key: Option<PathBuf>,
}

impl TlsFlags {
    /// Checks that the flags go together, and returns `None` if they ask for no TLS.
    pub fn into_settings(self) -> anyhow::Result<Option<TlsSettings>> {
        let says_how_to_verify = self.tls_ca_cert.is_some() || self.tls_server_name.is_some();
        if !self.is_on {
            let has_tls_flags =
                says_how_to_verify || self.tls_no_verify || self.tls_client_cert.is_some();
            ensure!(!has_tls_flags, "the -tls-… flags need -tls");
            return Ok(None);
        }
        ensure!(
            !(says_how_to_verify && self.tls_no_verify),
            "-tls-no-verify cannot be used with -tls-ca-cert or -tls-server-name"
        );
        let trust = if self.tls_no_verify {
            Trust::AnyCertificate
        } else if let Some(file) = self.tls_ca_cert {
            Trust::Authorities(file)
        } else {
            Trust::SystemAuthorities
        };
        let files = self.tls_client_cert.zip(self.tls_client_key);
        Ok(Some(TlsSettings {
            trust,
            server_name: self.tls_server_name,
            identity: files.map(|(certificate, key)| ClientIdentity { certificate, key }),
        }))
    }
}
