//! Starts and stops serving each catalog, as the set of catalogs changes.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tracing::{info, warn};

use super::catalog::LiveCatalog;
use super::catalogs::{Catalogs, Entry, Served, Table};
use super::grpc::GrpcServer;
use super::http::SnapshotCache;
use super::listener;
use crate::load::follow::{CatalogSet, LoadState, SetMember};

/// A port that is taken is tried again this often.
const BIND_RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Keeps the table of catalogs up to date, and owns the tasks of each.
pub struct Hosting {
    catalogs: Arc<Catalogs>,
    grpc: Arc<GrpcServer>,
    /// The catalogs' own ports are opened on this address.
    host: Option<IpAddr>,
    hosted: BTreeMap<String, Hosted>,
}

/// Dropping this ends the catalog's tasks.
struct Hosted {
    member: SetMember,
    entry: Entry,
    _goaway_task: JoinSet<()>,
    port_task: JoinSet<()>,
}

impl Hosting {
    pub fn new(catalogs: Arc<Catalogs>, grpc: Arc<GrpcServer>, host: Option<IpAddr>) -> Self {
        Self {
            catalogs,
            grpc,
            host,
            hosted: BTreeMap::new(),
        }
    }

    /// Takes in the set as it is now, and returns the future that follows its changes. That future
    /// never resolves.
    pub fn follow(mut self, mut set: watch::Receiver<CatalogSet>) -> impl Future<Output = ()> {
        let first = set.borrow_and_update().clone();
        self.update(first);
        async move {
            while set.changed().await.is_ok() {
                let latest = set.borrow_and_update().clone();
                self.close_outdated_ports(&latest).await;
                self.update(latest);
            }
            std::future::pending().await
        }
    }

    /// Returns once the ports are free, since other catalogs of the set may be taking them over.
    async fn close_outdated_ports(&mut self, set: &CatalogSet) {
        for (name, hosted) in &mut self.hosted {
            let port = set.catalogs.get(name).and_then(|member| member.port);
            if port != hosted.member.port {
                hosted.port_task.shutdown().await;
            }
        }
    }

    fn update(&mut self, set: CatalogSet) {
        let mut earlier = std::mem::take(&mut self.hosted);
        let mut changed = Vec::new();
        for (name, member) in set.catalogs {
            let before = earlier.remove(&name);
            if what_clients_get(before.as_ref().map(|hosted| &hosted.member))
                != what_clients_get(Some(&member))
            {
                changed.push(name.clone());
            }
            let mut hosted = match before {
                Some(hosted) if hosted.member.state == member.state => hosted,
                _ => self.host(&name, member.state),
            };
            self.set_port(&name, &mut hosted, member.port);
            self.hosted.insert(name, hosted);
        }
        changed.extend(earlier.into_keys());

        let hosted = self.hosted.iter();
        let entries = hosted.map(|(name, hosted)| (name.clone(), hosted.entry.clone()));
        let table = Table {
            entries: entries.collect(),
            list_error: set.list_error,
        };
        // OLM does not ask again by itself after an error, nor notice that a catalog is gone.
        let send_goaways = || changed.iter().for_each(|name| self.grpc.send_goaway(name));
        self.catalogs.replace(table, send_goaways);
    }

    fn host(&self, name: &str, state: LoadState) -> Hosted {
        let mut goaway_task = JoinSet::new();
        let entry = match &state {
            LoadState::Loading => Entry::Loading,
            LoadState::Failed(error) => Entry::Failed(Arc::clone(error)),
            LoadState::Loaded(status) => {
                let catalog = LiveCatalog::new(status.clone());
                let (grpc, send_goaways) = self.grpc.service_of(name, catalog.clone());
                goaway_task.spawn(send_goaways);
                Entry::Served(Arc::new(Served {
                    cache: Arc::new(SnapshotCache::new(catalog.clone())),
                    catalog,
                    grpc,
                    api: OnceLock::new(),
                }))
            }
        };
        Hosted {
            member: SetMember { state, port: None },
            entry,
            _goaway_task: goaway_task,
            port_task: JoinSet::new(),
        }
    }

    /// OLM takes an open port for a loaded catalog, so a catalog's own port opens only then.
    fn set_port(&self, name: &str, hosted: &mut Hosted, port: Option<u16>) {
        if hosted.member.port == port {
            return;
        }
        hosted.member.port = port;
        if let (Some(port), Entry::Served(_)) = (port, &hosted.entry) {
            let grpc = Arc::clone(&self.grpc);
            let task = serve_own_port(grpc, name.to_owned(), self.host, port);
            hosted.port_task.spawn(task);
        }
    }
}

/// A client gets an error from a catalog that is not listed or not loaded, whatever the reason.
fn what_clients_get(member: Option<&SetMember>) -> Option<&SetMember> {
    member.filter(|member| matches!(member.state, LoadState::Loaded(_)))
}

async fn serve_own_port(grpc: Arc<GrpcServer>, name: String, host: Option<IpAddr>, port: u16) {
    let mut has_warned = false;
    let listener = loop {
        match listener::bind(host, port) {
            Ok(listener) => break listener,
            Err(error) if !has_warned => {
                warn!("catalog `{name}` cannot listen on port {port}, and keeps trying: {error}");
                has_warned = true;
            }
            Err(_) => {}
        }
        tokio::time::sleep(BIND_RETRY_INTERVAL).await;
    };
    if let Ok(address) = listener.local_addr() {
        info!("catalog `{name}` also listens on {address}");
    }
    grpc.accept(listener, Some(name)).await;
}
