//! The subcommands of `opm` that are not provided, and what to use instead.

use anyhow::anyhow;

use crate::model::names::{Quoted, nearest};

/// This says what takes the place of each subcommand. The first match counts.
const ALTERNATIVES: [(&str, &str); 18] = [
    (
        "init",
        "use `opshelf add BUNDLE --to DIR`, which makes the package too",
    ),
    (
        "generate",
        "write the few lines of Dockerfile in docs/guides/deploy.md",
    ),
    ("completion", "use `opshelf completions SHELL`"),
    ("alpha list", "use `opshelf list SOURCE [PACKAGE]`"),
    ("alpha render-graph", "use `opshelf graph SOURCE PACKAGE`"),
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
const PROVIDED: [&str; 9] = [
    "serve",
    "validate",
    "render",
    "migrate",
    "version",
    "registry serve",
    "alpha render-template",
    "alpha convert-template",
    "alpha bundle extract",
];

/// Makes the error for an unknown subcommand. `parents` are the known subcommands that it is below,
/// and `words` are the rest of the command line.
pub fn not_provided(parents: &[&str], words: &[String]) -> anyhow::Error {
    let mut line = parents.to_vec();
    line.extend(words.iter().map(String::as_str));
    let known = ALTERNATIVES.iter().find(|(name, _)| {
        let name: Vec<&str> = name.split(' ').collect();
        line.starts_with(&name)
    });
    if let Some((name, alternative)) = known {
        return error(name, alternative);
    }
    line.truncate(parents.len() + 1);
    let name = line.join(" ");
    let advice = match nearest(&name, PROVIDED) {
        Some(near) => format!("did you mean `opm {near}`?"),
        None => format!(
            "use one of {}, or see `opshelf --help`",
            PROVIDED.join(", ")
        ),
    };
    error(&name, &advice)
}

fn error(subcommand: &str, advice: &str) -> anyhow::Error {
    let command = format!("opm {subcommand}");
    anyhow!("{} is not provided by opshelf: {advice}", Quoted(&command))
}
