//! A name that the user gave and that the catalog does not have.

use std::fmt;

use super::names::{Quoted, did_you_mean, listed, suggestions};

/// A name that matches nothing, with the names that the user may have meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotFound {
    Package {
        name: String,
        suggestions: Vec<String>,
    },
    Channel {
        package: String,
        name: String,
        known: Vec<String>,
    },
}

impl NotFound {
    pub fn package<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let suggestions = suggestions(name, known).into_iter().map(str::to_owned);
        Self::Package {
            name: name.to_owned(),
            suggestions: suggestions.collect(),
        }
    }

    pub fn channel<'a>(
        package: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::Channel {
            package: package.to_owned(),
            name: name.to_owned(),
            known: known.into_iter().map(str::to_owned).collect(),
        }
    }
}

impl fmt::Display for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Package { name, suggestions } => {
                write!(f, "the catalog has no package {}: ", Quoted(name))?;
                match did_you_mean(suggestions.iter().map(String::as_str)) {
                    Some(question) => f.write_str(&question),
                    None => f.write_str("`opshelf list` and `opshelf search` show what it has"),
                }
            }
            Self::Channel {
                package,
                name,
                known,
            } => {
                let known = known.iter().map(String::as_str);
                let package = Quoted(package);
                write!(f, "package {package} has no channel {}: ", Quoted(name))?;
                match did_you_mean(suggestions(name, known.clone())) {
                    Some(question) => f.write_str(&question),
                    None => write!(f, "it has {}", listed(known)),
                }
            }
        }
    }
}

impl std::error::Error for NotFound {}
