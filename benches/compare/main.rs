//! The benchmark. `docs/performance.md` gives its method and its figures.

mod chart;
mod curate;
mod growth;
mod many;
mod measure;
mod plan;
mod push;
mod registry;
mod reload;
mod scale;
mod sources;
mod status;
mod table;
mod web;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[allow(clippy::all, reason = "generated")]
mod api {
    tonic::include_proto!("api");
}

/// Measures opshelf, beside opm where both do the job
#[derive(Parser)]
pub struct Bench {
    /// The parts to run [default: all]
    #[arg(value_enum)]
    parts: Vec<Part>,
    /// A folder with the catalogs that the parts name, such as community-full
    #[arg(long)]
    data: PathBuf,
    /// The opshelf binary
    #[arg(long, default_value = env!("CARGO_BIN_EXE_opshelf"))]
    pub ours: PathBuf,
    /// opm's binary. It listens on every interface, so use a private network or a build that binds
    /// loopback
    #[arg(long)]
    pub peer: Option<PathBuf>,
    /// The binary of upstream's `initializer`
    #[arg(long)]
    pub initializer: Option<PathBuf>,
    /// Where to draw the ratios of the registry part, as SVG
    #[arg(long, requires = "peer")]
    pub chart: Option<PathBuf>,
    /// Each figure is the median of this many runs
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,
    /// Of the growth part, run only the dimensions whose name has this text
    #[arg(long)]
    pub dimension: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Registry,
    Reload,
    Scale,
    Many,
    Growth,
    Sources,
    Plan,
    Status,
    Curate,
    Push,
    Web,
}

impl Bench {
    /// Returns the path of a catalog, as a command-line argument.
    pub fn catalog(&self, name: &str) -> String {
        let path = self.data.join(name);
        assert!(path.exists(), "there is no catalog at {}", path.display());
        path.display().to_string()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let bench = Bench::parse();
    for part in Part::value_variants() {
        if !bench.parts.is_empty() && !bench.parts.contains(part) {
            continue;
        }
        match part {
            Part::Registry => registry::run(&bench).await,
            Part::Reload => reload::run(&bench).await,
            Part::Scale => scale::run(&bench).await,
            Part::Growth => growth::run(&bench),
            Part::Many => many::run(&bench).await,
            Part::Sources => sources::run(&bench).await,
            Part::Plan => plan::run(&bench).await,
            Part::Status => status::run(&bench),
            Part::Curate => curate::run(&bench).await,
            Part::Push => push::run(&bench).await,
            Part::Web => web::run(&bench).await,
        }
    }
}
