//! Failures as clients see them. A miss starts with opm's words, which scripts look for.
//!
//! A message travels in a header, so what it repeats of a request is cut short.

use std::fmt::{self, Write};

use tonic::Status;

use crate::model::Api;
use crate::model::names::{shortened, shown};
use crate::store::{self, Lookup, Miss};

pub fn internal(error: store::Error) -> Status {
    tracing::error!("cannot read the snapshot: {error}");
    Status::internal(format!("cannot read the snapshot: {error}"))
}

pub fn miss(miss: Miss, package: &str, channel: &str, lookup: Lookup<'_>) -> Status {
    let place = format!(
        "package {}, channel {}",
        GoQuoted(package),
        GoQuoted(channel)
    );
    let (message, nearest) = match (miss, lookup) {
        (Miss::Package(nearest), Lookup::Replacing(_)) => {
            (format!("package {} not found", shown(package)), nearest)
        }
        (Miss::Package(nearest), _) => {
            (format!("package {} not found", GoQuoted(package)), nearest)
        }
        (Miss::Channel(nearest), _) => (format!("{place} not found"), nearest),
        (Miss::Entry(nearest), Lookup::Named(name)) => (
            format!("{place}, bundle {} not found", GoQuoted(name)),
            nearest,
        ),
        (Miss::Entry(nearest), _) => (format!("no entry found for {place}"), nearest),
    };
    match nearest {
        Some(nearest) => {
            Status::not_found(format!("{message}; did you mean {}?", GoQuoted(&nearest)))
        }
        None => Status::not_found(message),
    }
}

pub fn no_replacer(name: &str) -> Status {
    Status::not_found(format!(
        "no channel entries found that replace {}",
        shown(name)
    ))
}

pub fn no_provider(api: &Api) -> Status {
    Status::not_found(format!(
        "no channel entries found that provide {}",
        spelt_out(api)
    ))
}

pub fn no_default_provider(api: &Api) -> Status {
    Status::not_found(format!("no entry found that provides {}", spelt_out(api)))
}

fn spelt_out(api: &Api) -> String {
    format!(
        "group:{} version:{} kind:{}",
        GoQuoted(&api.group),
        GoQuoted(&api.version),
        GoQuoted(&api.kind)
    )
}

/// As Go's `%q` writes it.
pub struct GoQuoted<'a>(pub &'a str);

impl fmt::Display for GoQuoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in shortened(self.0).chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                '\x07'..='\r' => write!(f, "\\{}", char::from(b"abtnvfr"[character as usize - 7]))?,
                '\0'..='\x1f' | '\x7f' => write!(f, "\\x{:02x}", u32::from(character))?,
                _ if character.is_control() => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
