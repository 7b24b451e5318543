//! A name that matches nothing, told with the names that come nearest.

use crate::model::names::{self, Quoted, listed};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unknown(String);

impl Unknown {
    pub fn package<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let cure = match &nearest_few(name, known)[..] {
            [] => "`opshelf list` and `opshelf search` show what it has".to_owned(),
            near => did_you_mean(near),
        };
        Self(format!("the catalog has no package {}: {cure}", Quoted(name)))
    }

    /// A channel or a bundle of a package.
    pub fn part<'a>(package: &str, noun: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Self {
        let cure = match &nearest_few(name, known.clone())[..] {
            [] => format!("it has {}", listed(known)),
            near => did_you_mean(near),
        };
        Self(format!("package {} has no {noun} {}: {cure}", Quoted(package), Quoted(name)))
    }
}

pub(super) fn did_you_mean(names: &[&str]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| Quoted(name).to_string()).collect();
    format!("did you mean {}?", quoted.join(" or "))
}

/// The likeliest slip, then names that hold this one, as `project-quay` holds `quay`.
fn nearest_few<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let known: Vec<&str> = known.into_iter().collect();
    let slip = names::nearest(name, known.iter().copied());
    let name = name.to_lowercase();
    let overlaps = |other: &&str| {
        name.len().min(other.len()) >= 3 && (other.to_lowercase().contains(&name) || name.contains(other))
    };
    slip.into_iter().chain(known.into_iter().filter(overlaps).filter(|&other| Some(other) != slip)).take(3).collect()
}
