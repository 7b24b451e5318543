//! The subcommands of `opm` that are not provided, and what to use instead.

use anyhow::anyhow;

use crate::model::names::{Quoted, nearest};

/// What takes the place of each subcommand that is not provided. The first match counts.
const INSTEAD: [(&str, &str); 20] = [
    (
        "init",
        "use `opshelf add BUNDLE --to DIR`, which makes the package too",
    ),
    (
        "generate",
        "write the few lines of Dockerfile in docs/deploying.md",
    ),
    ("completion", "use `opshelf completions SHELL`"),
    ("alpha list", "use `opshelf list SOURCE [PACKAGE]`"),
    ("alpha render-graph", "use `opshelf graph SOURCE PACKAGE`"),
    (
        "alpha render-template",
        "use `opshelf render FILE`, which reads basic and semver templates",
    ),
    (
        "alpha convert-template",
        "keep the catalog as it is, and change it with `opshelf add`",
    ),
    ("alpha bundle validate", "use `opshelf validate BUNDLE`"),
    (
        "alpha bundle unpack",
        "use `opshelf render IMAGE` to read a bundle image",
    ),
    (
        "alpha bundle build",
        "use operator-sdk and an image builder; opshelf serves bundle folders as they are",
    ),
    (
        "alpha bundle generate",
        "use operator-sdk; opshelf serves bundle folders as they are",
    ),
    ("registry add", ADD),
    ("index add", ADD),
    (
        "registry mirror",
        "use `opshelf images SOURCE`, which lists what to mirror",
    ),
    ("index export", "use `opshelf render SOURCE --to DIR`"),
    ("registry rm", FILTER),
    ("registry prune", FILTER),
    ("registry prune-stranded", FILTER),
    ("registry deprecatetruncate", FILTER),
    ("index", FILTER),
];
const ADD: &str = "move to files with `opm migrate`, then use `opshelf add BUNDLE --to DIR`";
const FILTER: &str =
    "use `opshelf filter SOURCE --keep PACKAGE --to DIR`, which writes a file-based catalog";
const PROVIDED: [&str; 7] = [
    "serve",
    "validate",
    "render",
    "migrate",
    "version",
    "registry serve",
    "alpha bundle extract",
];

pub fn not_provided(parents: &str, words: &[String]) -> anyhow::Error {
    let line = format!("{parents}{} ", words.join(" "));
    let typed = format!("{parents}{}", words.first().map_or("", String::as_str));
    let known = INSTEAD.iter().find(|(name, _)| {
        line.strip_prefix(name)
            .is_some_and(|rest| rest.starts_with(' '))
    });
    let (name, instead) = match (known, nearest(&typed, PROVIDED)) {
        (Some((name, instead)), _) => (*name, (*instead).to_owned()),
        (None, Some(near)) => (typed.as_str(), format!("did you mean `opm {near}`?")),
        (None, None) => (
            typed.as_str(),
            format!(
                "use one of {}, or see `opshelf --help`",
                PROVIDED.join(", ")
            ),
        ),
    };
    anyhow!(
        "{} is not provided by opshelf: {instead}",
        Quoted(&format!("opm {name}"))
    )
}
