//! `opshelf graph`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::common::inspect;
use crate::cli::output::{print, print_json, tell};
use crate::cli::sources::SourceFlags;
use crate::curate::diagram::Diagram;
use crate::curate::graph::{self, GraphRequest};
use crate::model::Catalog;
use crate::model::names::Plain;
use crate::plan::UpgradePath;

/// Draw the upgrade graph of a package or a channel
///
/// In text the newest is at the top, and each entry replaces the one below it. ● is an entry, ○ a
/// skipped one, ✕ a name that is not in the channel, and ▶ a step of the path.
#[derive(Args)]
pub struct Graph {
    /// The catalog. It does not have to be valid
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

impl Graph {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let snapshot = inspect(&self.flags, &self.source)?;
        let request = GraphRequest {
            package: &self.package,
            channel: self.channel.as_deref(),
            from: self.from.as_deref(),
        };
        match self.output {
            Format::Text => print_diagram(&snapshot, request, Diagram::to_text)?,
            Format::Mermaid => print_diagram(&snapshot, request, Diagram::to_mermaid)?,
            Format::Dot => print_diagram(&snapshot, request, Diagram::to_dot)?,
            Format::Svg => print_diagram(&snapshot, request, Diagram::to_svg)?,
            Format::Json => {
                let graphs = graph::with_all_edges(&snapshot, request)?;
                print_json(&graphs)?;
                warn_if_stuck(graphs.path.as_ref());
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_diagram(
    catalog: &dyn Catalog,
    request: GraphRequest<'_>,
    render: fn(&Diagram) -> String,
) -> anyhow::Result<()> {
    let (diagram, path) = graph::as_diagram(catalog, request)?;
    print(&render(&diagram))?;
    warn_if_stuck(path.as_ref());
    Ok(())
}

fn warn_if_stuck(path: Option<&UpgradePath>) {
    if let Some(cause) = path.and_then(|path| path.cause.as_ref()) {
        let cause = cause.to_string();
        tell(&format!(
            "warning: the path does not reach the head: {}",
            Plain(&cause)
        ));
    }
}
