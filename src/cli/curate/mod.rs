//! The commands that browse, compare, cut and extend catalogs.

mod add;
mod completions;
mod diff;
mod filter;
mod graph;
mod images;
mod list;
mod search;
mod table;

use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;

use super::print_json;
use super::sources::SourceFlags;
use crate::load;
use crate::store::Snapshot;

#[derive(clap::Subcommand)]
pub enum Command {
    List(list::List),
    Search(search::Search),
    Graph(graph::Graph),
    Diff(diff::Diff),
    Filter(filter::Filter),
    Images(images::Images),
    Add(add::Add),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::List(command) => command.run(),
            Self::Search(command) => command.run(),
            Self::Graph(command) => command.run(),
            Self::Diff(command) => command.run(),
            Self::Filter(command) => command.run(),
            Self::Images(command) => command.run(),
            Self::Add(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}

/// A catalog to ask questions of, valid or not.
fn inspect(flags: &SourceFlags, source: &Path) -> Result<Snapshot, load::Error> {
    load::inspect(&flags.request(&[source.to_owned()]))
}

/// The JSON of `list` and `search`.
#[derive(Serialize)]
struct Packages<'a, T> {
    packages: &'a [T],
}
