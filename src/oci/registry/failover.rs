//! Tries the mirrors of an image in turn, and then its own registry.

use super::auth::Access;
use super::client::Registry;
use super::transport::Transport;
use crate::oci::error::{Error, MirrorError, Recovery};
use crate::oci::mirrors::{PullSource, RegistriesConf};
use crate::oci::options::Options;
use crate::oci::reference::FullReference;

/// The error of a job that runs at a registry. Such a job may also fail for reasons of its own,
/// which no other mirror would cure.
pub trait JobError: From<Error> {
    /// Unwraps an error that came from this module, and gives any other back.
    fn into_oci(self) -> Result<Error, Self>;
}

impl JobError for Error {
    fn into_oci(self) -> Result<Error, Self> {
        Ok(self)
    }
}

/// Runs a job at each mirror of an image and then at its registry, until one of them serves.
pub fn try_each_mirror<T, E: JobError>(
    reference: &FullReference,
    options: &Options,
    job: impl Fn(&Registry) -> Result<T, E>,
) -> Result<T, E> {
    let settings = RegistriesConf::read().map_err(Error::from)?;
    let mut errors = Vec::new();
    for source in settings.pull_sources(&reference.to_string()) {
        let cause = match connect(&source, options) {
            Ok(registry) => match job(&registry) {
                Ok(value) => return Ok(value),
                Err(error) => error.into_oci()?,
            },
            Err(error) => error,
        };
        if cause.recovery() == Recovery::GiveUp {
            return Err(cause.into());
        }
        let reference = source.reference;
        errors.push(MirrorError { reference, cause });
    }
    let error = match errors.len() {
        0 => Error::Blocked,
        1 => errors.remove(0).cause,
        _ => Error::EveryMirror(errors),
    };
    Err(error.into())
}

fn connect(source: &PullSource, options: &Options) -> Result<Registry, Error> {
    let reference = FullReference::parse(&source.reference)?;
    let transport = Transport::choose(options, source.is_insecure);
    Registry::connect(&reference, Access::Pull, transport, options)
}
