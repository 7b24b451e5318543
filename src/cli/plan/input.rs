//! Where the commands take a cluster's objects from: saved files, or the cluster itself.

use std::path::PathBuf;

use crate::cli::sources::SourceFlags;
use crate::cluster::api::ApiServer;
use crate::cluster::files;
use crate::cluster::live::{self, Omission, Query};
use crate::load::Request;
use crate::load::discovery::{Discovery, Needs};
use crate::plan::{ClusterState, Kind, Source};

/// The namespaces that a command is asked about.
pub enum Namespaces {
    All,
    One(String),
    /// On a live cluster this is the context's, as for kubectl. In files it is all of them.
    Default,
}

/// A cluster's objects, and how they were come by.
pub struct Input {
    pub state: ClusterState,
    /// The namespace that the command is about. Without one, it is about all of them.
    pub namespace: Option<String>,
    pub global_namespace: Option<String>,
    /// What the cluster did not give.
    pub omissions: Vec<Omission>,
    server: Option<ApiServer>,
    /// This says how to reach registries and the cluster, and has no sources.
    settings: Request,
}

impl Input {
    /// Reads the files of `--state` or, if there are none, these kinds from the live cluster.
    pub fn read(
        paths: &[PathBuf],
        kinds: Option<&[Kind]>,
        namespaces: Namespaces,
        global_namespace: Option<String>,
        flags: &SourceFlags,
    ) -> anyhow::Result<Self> {
        if paths.is_empty() {
            Self::from_cluster(kinds, namespaces, global_namespace, flags)
        } else {
            Self::from_files(paths, namespaces, global_namespace, flags)
        }
    }

    pub fn from_files(
        paths: &[PathBuf],
        namespaces: Namespaces,
        global_namespace: Option<String>,
        flags: &SourceFlags,
    ) -> anyhow::Result<Self> {
        let namespace = match namespaces {
            Namespaces::One(name) => Some(name),
            Namespaces::All | Namespaces::Default => None,
        };
        Ok(Self {
            state: files::read_state(paths)?,
            namespace,
            global_namespace,
            omissions: Vec::new(),
            server: None,
            settings: flags.to_request(&[])?,
        })
    }

    /// Lists these kinds, or else all that `status` reads.
    pub fn from_cluster(
        kinds: Option<&[Kind]>,
        namespaces: Namespaces,
        global_namespace: Option<String>,
        flags: &SourceFlags,
    ) -> anyhow::Result<Self> {
        let settings = flags.to_request(&[])?;
        let server = ApiServer::new(&settings.remote.cluster)?;
        let namespace = match namespaces {
            Namespaces::All => None,
            Namespaces::One(name) => Some(name),
            Namespaces::Default => Some(server.default_namespace().to_owned()),
        };
        let query = Query {
            namespace: namespace.as_deref(),
            global_namespace: global_namespace.as_deref(),
            kinds,
        };
        let (state, omissions) = live::read_state(&server, query)?;
        Ok(Self {
            state,
            namespace,
            global_namespace,
            omissions,
            server: Some(server),
            settings,
        })
    }

    pub fn is_live(&self) -> bool {
        self.server.is_some()
    }

    /// Fails if the cluster has withheld a kind from the namespace that the command is about.
    pub fn require(&self, kind: Kind) -> Result<(), live::Error> {
        self.require_in(kind, self.namespace.as_deref())
    }

    pub fn require_in(&self, kind: Kind, namespace: Option<&str>) -> Result<(), live::Error> {
        live::require(&self.omissions, kind, namespace)
    }

    /// Prepares to load the cluster's catalogs, other than those that are `given`.
    pub fn discovery<'a>(&'a self, given: &'a [Source<'a>]) -> Discovery<'a> {
        let needs = Needs {
            state: &self.state,
            namespace: self.namespace.as_deref(),
            global_namespace: self.global_namespace.as_deref(),
        };
        Discovery {
            needs,
            given,
            server: self.server.as_ref(),
            settings: &self.settings,
        }
    }

    /// Returns the flags that point kubectl at the cluster that was read, if one was.
    pub fn kubectl_flags(&self) -> Vec<String> {
        if !self.is_live() {
            return Vec::new();
        }
        self.settings.remote.cluster.kubectl_flags()
    }
}
