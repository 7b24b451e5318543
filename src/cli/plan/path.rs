//! `opshelf path`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::flags::CommonFlags;
use crate::cli::output::verdict;
use crate::cli::sources::SourceFlags;
use crate::cluster::files::read_state;
use crate::load;
use crate::model::names::non_empty;
use crate::plan::{self, Budget, Outcome, PathRequest};

/// Show the upgrade path that OLM would take from an installed version, or why it is stuck
#[derive(Args)]
pub struct Path {
    /// The catalog
    source: PathBuf,
    /// The package that is installed
    package: String,
    /// The installed version or bundle name. It does not have to be in the catalog
    #[arg(long, value_name = "VERSION_OR_BUNDLE")]
    from: String,
    /// The channel to follow, if not the default one. If repeated, OLM v0 follows each in turn, and
    /// OLM v1 chooses from all of them
    #[arg(long = "channel", value_name = "CHANNEL")]
    channels: Vec<String>,
    /// If the channel has no path to its latest release, find one through other channels, with the
    /// fewest switches
    #[arg(long, conflicts_with = "olm_v1")]
    switch_channels: bool,
    /// Use the rules of OLM v1, which picks the highest version that it can upgrade to
    #[arg(long)]
    olm_v1: bool,
    /// The `version` of the ClusterExtension, such as "~1.2"
    #[arg(long, value_name = "RANGE", requires = "olm_v1")]
    version_range: Option<String>,
    /// The cluster's CRDs, as `kubectl get crds -o yaml` prints them. `-` is standard input
    #[arg(long, value_name = "FILE")]
    state: Vec<PathBuf>,
    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Path {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut state = read_state(&self.state)?;
        let mut cluster = self.common.cluster(std::mem::take(&mut state.crds))?;
        cluster.target_namespaces = state.target_namespaces_for(&self.package);
        let request = PathRequest {
            package: self.package,
            from: self.from,
            channels: self.channels,
            switch_channels: self.switch_channels,
            olm_v1: self.olm_v1,
            version_range: self.version_range.and_then(non_empty),
            skip_crds: false,
            cluster,
        };
        let snapshot = load::inspect(&self.flags.to_request(&[self.source])?)?;
        let path = plan::path(&snapshot, &request, &Budget::default())?;
        self.common.print(&path)?;
        if path.outcome == Outcome::ReachesHead {
            self.common
                .tell_unknown_facts(&request.cluster, request.olm_version());
        }
        Ok(verdict(path.reaches_head))
    }
}
