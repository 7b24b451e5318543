//! One door to every source that is not a local path. Its calls block, so none may be made from an async task.

use std::fmt;
use std::path::Path;

use super::remote_server::Server;
use crate::model::names::Plain;
use crate::source::remote::{Cause, Location};
pub use crate::source::remote::{Content, Fetched, Options};

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", Plain(.shown))]
pub struct Error {
    shown: String,
    cause: Cause,
}

#[derive(Clone, Debug)]
pub struct Remote {
    shown: String,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Stored(Location),
    Server(Server),
}

impl Remote {
    /// Gives `None` for a local path, whether or not it exists.
    pub fn recognise(argument: &Path) -> Result<Option<Self>, Error> {
        let text = argument.to_string_lossy();
        // A login has no place in a source, and must not reach a log by way of the refusal.
        if let Some((scheme, rest)) = text.split_once("://")
            && let Some((_, address)) = rest.rsplit_once('@')
            && (rest.matches('@').count() > 1 || !is_digest(address))
            && !argument.exists()
        {
            let cure =
                "a source cannot hold a login: log in with `docker login`, or give --authfile"
                    .to_owned();
            return Err(Error {
                shown: format!("{scheme}://…@{address}"),
                cause: Cause::Spelling(cure),
            });
        }
        let kind = match text.strip_prefix("grpc://") {
            Some(address) => Server::parse(address).map(|server| Some(Kind::Server(server))),
            None => Location::recognise(argument).map(|location| location.map(Kind::Stored)),
        };
        let shown = text.into_owned();
        match kind {
            Ok(kind) => Ok(kind.map(|kind| Self { shown, kind })),
            Err(cause) => Err(Error { shown, cause }),
        }
    }

    /// Makes a local copy.
    pub fn fetch(&self, options: &Options) -> Result<Fetched, Error> {
        self.named(match &self.kind {
            Kind::Stored(location) => location.fetch(&self.shown, options),
            Kind::Server(server) => server.fetch(&self.shown, options),
        })
    }

    /// A text that changes when the source does, from the cheapest question that tells.
    pub fn revision(&self, options: &Options) -> Result<String, Error> {
        self.named(match &self.kind {
            Kind::Stored(location) => location.revision(options),
            Kind::Server(server) => server.revision(),
        })
    }

    fn named<T>(&self, outcome: Result<T, Cause>) -> Result<T, Error> {
        outcome.map_err(|cause| Error {
            shown: self.shown.clone(),
            cause,
        })
    }
}

fn is_digest(text: &str) -> bool {
    ["sha256:", "sha384:", "sha512:"]
        .iter()
        .any(|algorithm| text.starts_with(algorithm))
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Plain(&self.shown).fmt(f)
    }
}
