//! `opshelf graph`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::{SourceFlags, inspect, print_json};
use crate::cli::{print, tell};
use crate::curate::figure::Figure;
use crate::curate::naturally;
use crate::model::names::Plain;
use crate::plan::{self, Budget, ChannelGraph, PathRequest, UpgradePath};

/// Draw the upgrade graph of a package or a channel
///
/// In text the newest is at the top, and each entry replaces the one below it. ● is an entry, ○ a skipped one, ✕ a
/// name that the channel does not hold, and ▶ a step of the path.
#[derive(Args)]
pub struct Graph {
    /// The catalog, which need not be valid
    source: PathBuf,
    /// The package to draw
    package: String,
    /// Draw only this channel [default: all, or with --from the default channel]
    #[arg(long)]
    channel: Option<String>,
    /// Mark the upgrades that OLM would make from this installed version or bundle
    #[arg(long, value_name = "VERSION_OR_BUNDLE")]
    from: Option<String>,
    /// The format of the drawing
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    flags: SourceFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Mermaid,
    Dot,
    Svg,
    /// With an edge for each bundle in a skipRange
    Json,
}

#[derive(Serialize)]
struct Graphs {
    channels: Vec<ChannelGraph>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<UpgradePath>,
}

impl Graph {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (snapshot, budget) = (inspect(&self.flags, &self.source)?, Budget::default());
        let contents = snapshot.read(|reader| reader.known_package(&self.package))??;
        let path = self.from.map(|from| {
            let (package, channels) = (self.package.clone(), Vec::from_iter(self.channel.clone()));
            let request = PathRequest {
                package,
                from,
                channels,
                skip_crds: true,
                ..PathRequest::default()
            };
            plan::path(&snapshot, &request, &budget)
        });
        let path = path.transpose()?;

        let mut names: Vec<&str> = match self
            .channel
            .as_ref()
            .or(path.as_ref().map(|path| &path.channel))
        {
            Some(channel) => vec![channel],
            None => contents
                .channels
                .iter()
                .map(|channel| channel.name.as_str())
                .collect(),
        };
        anyhow::ensure!(!names.is_empty(), "the package has no channels to draw");
        names.sort_by(|a, b| naturally(a, b));
        names.dedup();
        let with_edges = matches!(self.output, Format::Json);
        let mut channels =
            plan::channel_graphs(&snapshot, &self.package, &names, with_edges, &budget)?;
        channels.sort_by_key(|channel| !channel.is_default);

        let figure = || Figure::new(&contents, &channels, path.as_ref());
        let stuck = path.as_ref().and_then(|path| path.cause.clone());
        match self.output {
            Format::Text => print(&figure().to_text())?,
            Format::Mermaid => print(&figure().to_mermaid())?,
            Format::Dot => print(&figure().to_dot())?,
            Format::Svg => print(&figure().to_svg())?,
            Format::Json => print_json(&Graphs { channels, path })?,
        }
        stuck.iter().for_each(|cause| {
            tell(&format!(
                "warning: the path does not reach the head: {}",
                Plain(cause)
            ))
        });
        Ok(ExitCode::SUCCESS)
    }
}
