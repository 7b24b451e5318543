//! Why a source could not be fetched, and whether another try could do better.

use std::sync::Arc;

use super::copy::Revision;
use super::{config_map, server, unpack};
use crate::oci;
use crate::source::spec::SourceSpec;

/// A source could not be fetched, or did not tell its revision.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot read {source_name}: {kind}")]
pub struct Error {
    source_name: String,
    kind: Arc<ErrorKind>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ErrorKind {
    #[error("{cause}")]
    Image {
        /// This is known once the image's manifest has arrived.
        digest: Option<String>,
        cause: unpack::Error,
    },
    #[error(transparent)]
    ConfigMap(#[from] config_map::Error),
    #[error(transparent)]
    Server(#[from] server::Error),
}

impl From<unpack::Error> for ErrorKind {
    fn from(cause: unpack::Error) -> Self {
        Self::Image {
            digest: None,
            cause,
        }
    }
}

/// What a failure says about the next try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The registry, the API server or the upstream server is away or failing.
    Outage,
    /// An image with this digest will never do.
    BadImage,
    /// The registry's copy of the image fails its digest. A new push may repair it.
    DamagedImage,
    /// Something else must change, such as a login or a signature, and may do so at any moment.
    Other,
}

impl Error {
    pub(super) fn new(source: &SourceSpec, kind: ErrorKind) -> Self {
        Self {
            source_name: source.to_string(),
            kind: Arc::new(kind),
        }
    }

    pub fn fault(&self) -> Fault {
        match &*self.kind {
            ErrorKind::Image { cause, .. } => fault_of_image(cause),
            ErrorKind::ConfigMap(config_map::Error::Cluster(error)) if error.is_outage() => {
                Fault::Outage
            }
            ErrorKind::Server(error) if error.is_outage() => Fault::Outage,
            ErrorKind::ConfigMap(_) | ErrorKind::Server(_) => Fault::Other,
        }
    }

    /// Returns the revision that failed, if the fetch got far enough to learn it.
    pub(super) fn revision(&self) -> Option<Revision> {
        let ErrorKind::Image { digest, .. } = &*self.kind else {
            return None;
        };
        digest.clone().map(Revision)
    }
}

fn fault_of_image(error: &unpack::Error) -> Fault {
    match error {
        unpack::Error::WrongLabel { .. }
        | unpack::Error::NoCatalog
        | unpack::Error::Oci(oci::Error::Content(_) | oci::Error::Limit(_)) => Fault::BadImage,
        unpack::Error::Oci(error) if error.is_outage() => Fault::Outage,
        unpack::Error::Oci(error) if error.is_damage() => Fault::DamagedImage,
        unpack::Error::Oci(_) | unpack::Error::Scratch(_) => Fault::Other,
    }
}
