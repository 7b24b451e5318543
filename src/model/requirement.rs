//! What one bundle asks of another.

use std::fmt;

use super::api::Api;
use super::names::{Quoted, shown};
use super::range::DeclaredRange;

/// A longer list of alternatives is cut short in a message.
const MAX_PARTS_SHOWN: usize = 8;

/// A condition that a single other bundle of the namespace must meet.
#[derive(Clone, Debug)]
pub enum Requirement {
    /// The bundle provides this API.
    Api(Api),
    /// The bundle belongs to this package, and its version is in the range.
    Package { name: String, range: DeclaredRange },
    /// The bundle has this `olm.label`.
    Label(String),
    /// The bundle meets every one of these.
    All(Vec<Requirement>),
    /// The bundle meets at least one of these.
    Any(Vec<Requirement>),
    /// The bundle meets none of these.
    Not(Vec<Requirement>),
    /// This CEL expression is true of the bundle's properties.
    Cel {
        rule: String,
        failure_message: Option<String>,
    },
}

/// Writes the requirement as the object of "needs".
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Api(api) => write!(f, "API {}", Quoted(&api.to_string())),
            Self::Package { name, range } => {
                write!(f, "package {} in {}", Quoted(name), Quoted(range.as_str()))
            }
            Self::Label(label) => write!(f, "label {}", Quoted(label)),
            Self::All(parts) => write!(f, "one bundle with ({})", joined(parts, " and ")),
            Self::Any(parts) => write!(f, "({})", joined(parts, " or ")),
            Self::Not(parts) => write!(f, "anything but ({})", joined(parts, " or ")),
            Self::Cel {
                rule,
                failure_message,
            } => {
                write!(f, "a bundle for which {}", Quoted(rule))?;
                match failure_message {
                    Some(message) => write!(f, " (\"{}\")", shown(message)),
                    None => Ok(()),
                }
            }
        }
    }
}

fn joined(parts: &[Requirement], separator: &str) -> String {
    let first_parts = parts.iter().take(MAX_PARTS_SHOWN);
    let mut texts: Vec<String> = first_parts.map(Requirement::to_string).collect();
    if parts.len() > MAX_PARTS_SHOWN {
        texts.push(format!("{} more", parts.len() - MAX_PARTS_SHOWN));
    }
    texts.join(separator)
}
