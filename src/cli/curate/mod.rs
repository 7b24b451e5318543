//! The commands that browse, compare, cut and edit catalogs.

mod add;
mod common;

mod deprecate;
mod diff;
mod edit;
mod filter;
mod graph;
mod images;
mod list;
mod list_olm_v1;
mod remove;
mod search;
mod state;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    List(list::List),
    Search(search::Search),
    Graph(graph::Graph),
    Diff(diff::Diff),
    Filter(filter::Filter),
    Images(images::Images),
    Add(add::Add),
    Remove(remove::Remove),
    Deprecate(deprecate::Deprecate),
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
            Self::Remove(command) => command.run(),
            Self::Deprecate(command) => command.run(),
        }
    }
}
