//! The flags that several upstream programs share.

use clap::Args;

use crate::cli::logging;
use crate::cluster::api::{Access, ConfigSource};

// These are the flags of the three programs that are not part of `opm`. A doc comment here would
// become their help.
#[derive(Args)]
pub struct StandaloneFlags {
    /// Log every call and connection
    #[arg(long)]
    pub debug: bool,
    /// Upstream ignores arguments, and Dockerfiles rely on it when they say `--permissive true`.
    #[arg(hide = true)]
    _ignored: Vec<String>,
}

pub fn init_logging(debug: bool) {
    logging::init(logging::Flags {
        debug,
        ..logging::Flags::default()
    });
}

/// Reads `--kubeconfig` as upstream does: if it is missing or empty, the pod's own cluster is used.
pub fn cluster_access(kubeconfig: Option<&str>) -> Access {
    let config = match kubeconfig {
        None | Some("") => ConfigSource::ServiceAccount,
        Some(path) => ConfigSource::Kubeconfig(path.into()),
    };
    Access {
        config,
        context: None,
    }
}
