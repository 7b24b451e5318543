//! Turns errors into the statuses that gRPC clients see. A message about something that is missing
//! starts with opm's words, which scripts look for.
//!
//! A message travels in a header, so what it repeats of a request is cut short.

use std::fmt::{self, Write};

use http::Uri;
use tonic::{Code, Status};

use crate::model::Api;
use crate::model::names::{Quoted, shortened, shown};
use crate::plan::ErrorKind;
use crate::server::{catalogs, solver};
use crate::store::{self, Lookup, LookupError};

const ROUTING_HINT: &str =
    "a call goes to the catalog that the first label of its `:authority` names";

/// Reports and logs that the snapshot cannot be read.
pub fn internal(error: store::Error) -> Status {
    tracing::error!("cannot read the snapshot: {error}");
    Status::internal(format!("cannot read the snapshot: {error}"))
}

/// Reports that a call's catalog is unknown, or has yet to be loaded.
pub fn no_catalog(error: catalogs::LookupError) -> Status {
    match error {
        catalogs::LookupError::Unknown(_) => Status::not_found(format!("{error}: {ROUTING_HINT}")),
        catalogs::LookupError::Loading(_) | catalogs::LookupError::Failed { .. } => {
            Status::unavailable(shortened(&error.to_string()))
        }
    }
}

/// Reports that a call's address is no host name, and so names no catalog.
pub fn no_catalog_named(uri: &Uri) -> Status {
    let address = Quoted(uri.host().unwrap_or_default());
    Status::not_found(format!(
        "the address {address} names no catalog: {ROUTING_HINT}"
    ))
}

/// Reports why the solver pool gave no answer, and logs it if the fault is the server's.
pub fn unsolved(error: solver::Error) -> Status {
    let code = match error.kind() {
        None => Code::Unavailable,
        Some(ErrorKind::NotFound) => Code::NotFound,
        Some(ErrorKind::InvalidRequest) => Code::InvalidArgument,
        Some(ErrorKind::LimitExceeded) => Code::ResourceExhausted,
        Some(ErrorKind::Internal) => Code::Internal,
    };
    if code == Code::Internal {
        tracing::error!("{error}");
    }
    Status::new(code, error.to_string())
}

/// Reports that a lookup found no such package, channel or entry, or could not read the
/// snapshot.
pub fn failed_lookup(
    error: LookupError,
    package: &str,
    channel: &str,
    lookup: Lookup<'_>,
) -> Status {
    let place = format!(
        "package {}, channel {}",
        GoQuoted(package),
        GoQuoted(channel)
    );
    let (message, nearest) = match error {
        LookupError::PackageNotFound { nearest } => {
            // opm quotes the name in every call but GetBundleThatReplaces.
            let message = if let Lookup::Replacing(_) = lookup {
                format!("package {} not found", shown(package))
            } else {
                format!("package {} not found", GoQuoted(package))
            };
            (message, nearest)
        }
        LookupError::ChannelNotFound { nearest } => (format!("{place} not found"), nearest),
        LookupError::EntryNotFound { nearest } => {
            let message = match lookup {
                Lookup::Named(name) => format!("{place}, bundle {} not found", GoQuoted(name)),
                Lookup::Head | Lookup::Replacing(_) => format!("no entry found for {place}"),
            };
            (message, nearest)
        }
        LookupError::Store(error) => return internal(error),
    };
    match nearest {
        Some(name) => Status::not_found(format!("{message}; did you mean {}?", GoQuoted(&name))),
        None => Status::not_found(message),
    }
}

pub fn no_replacer(name: &str) -> Status {
    let name = shown(name);
    Status::not_found(format!("no channel entries found that replace {name}"))
}

pub fn no_provider(api: &Api) -> Status {
    let api = describe(api);
    Status::not_found(format!("no channel entries found that provide {api}"))
}

pub fn no_default_provider(api: &Api) -> Status {
    let api = describe(api);
    Status::not_found(format!("no entry found that provides {api}"))
}

fn describe(api: &Api) -> String {
    format!(
        "group:{} version:{} kind:{}",
        GoQuoted(&api.group),
        GoQuoted(&api.version),
        GoQuoted(&api.kind)
    )
}

/// Displays a text as Go's `%q` does, but cut short if it is long.
pub struct GoQuoted<'a>(pub &'a str);

impl fmt::Display for GoQuoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in shortened(self.0).chars() {
            write_go_escaped(f, character)?;
        }
        f.write_char('"')
    }
}

fn write_go_escaped(f: &mut fmt::Formatter<'_>, character: char) -> fmt::Result {
    let code = u32::from(character);
    match character {
        '"' | '\\' => write!(f, "\\{character}"),
        '\x07' => f.write_str("\\a"),
        '\x08' => f.write_str("\\b"),
        '\t' => f.write_str("\\t"),
        '\n' => f.write_str("\\n"),
        '\x0b' => f.write_str("\\v"),
        '\x0c' => f.write_str("\\f"),
        '\r' => f.write_str("\\r"),
        '\0'..='\x1f' | '\x7f' => write!(f, "\\x{code:02x}"),
        // These are the other control characters.
        '\u{80}'..='\u{9f}' => write!(f, "\\u{code:04x}"),
        _ => f.write_char(character),
    }
}
