//! Knows whose client each connection is, so that GOAWAY goes only to those of one catalog.
//!
//! On a shared port that shows only in a connection's calls. One that has made none holds nothing
//! stale, since OLM forgets a catalog whenever it connects. The exception is a client that has
//! connected anew while it was still reading a listing, which [`super::goaway`] describes. So a
//! repeated GOAWAY also goes to the silent connections that have opened since the swap.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::sync::Arc;

use http::Uri;
use parking_lot::Mutex;
use tokio::sync::broadcast;
use tokio::time::Instant;

/// A connection that falls this far behind gets a GOAWAY, as one of those missed may be its own.
const MAX_UNREAD_NOTICES: usize = 1024;
/// A connection that has used this many names, as a proxy may, counts as every catalog's client.
const MAX_NAMES: usize = 16;
/// No catalog has a longer name, so none is remembered.
const MAX_NAME_BYTES: usize = 63;

/// Reaches every gRPC connection.
#[derive(Clone)]
pub struct Clients(broadcast::Sender<Notice>);

#[derive(Clone)]
struct Notice {
    catalog: Arc<str>,
    /// The connections that have opened since then, and have named no catalog, are meant too.
    silent_since: Option<Instant>,
}

/// Says which catalogs the calls of one connection are for.
pub enum Naming {
    /// The port is this catalog's own.
    Fixed(Arc<str>),
    /// Each call names its catalog. These are the names so far, known to the server or not.
    ByAuthority(Mutex<HashSet<String>>),
}

/// Tells one connection when to send GOAWAY.
pub struct GoawaySignal {
    naming: Arc<Naming>,
    opened_at: Instant,
    notices: broadcast::Receiver<Notice>,
}

impl Default for Clients {
    fn default() -> Self {
        Self(broadcast::Sender::new(MAX_UNREAD_NOTICES))
    }
}

impl Clients {
    /// Adds a connection to the port of this catalog, or to the shared port.
    pub fn connect(&self, catalog: Option<String>) -> (Arc<Naming>, GoawaySignal) {
        let naming = Arc::new(match catalog {
            Some(name) => Naming::Fixed(name.into()),
            None => Naming::ByAuthority(Mutex::default()),
        });
        let signal = GoawaySignal {
            naming: Arc::clone(&naming),
            opened_at: Instant::now(),
            notices: self.0.subscribe(),
        };
        (naming, signal)
    }

    pub fn send_goaway(&self, catalog: &str, silent_since: Option<Instant>) {
        // This fails if there is no connection.
        let _ = self.0.send(Notice {
            catalog: catalog.into(),
            silent_since,
        });
    }
}

impl Naming {
    /// Returns the name of the catalog that a call is for, and remembers it. Call this before the
    /// catalog is looked up, so that no change can fall between the answer and the GOAWAY.
    pub fn name_of_call(&self, uri: &Uri) -> Option<Arc<str>> {
        match self {
            Self::Fixed(name) => Some(Arc::clone(name)),
            Self::ByAuthority(names) => {
                let name = first_label(uri)?;
                let mut names = names.lock();
                if names.len() < MAX_NAMES && name.len() <= MAX_NAME_BYTES {
                    names.insert(name.clone());
                }
                Some(name.into())
            }
        }
    }
}

impl GoawaySignal {
    /// Resolves when the client should connect anew.
    pub async fn wait(&mut self) {
        while let Ok(notice) = self.notices.recv().await {
            if self.is_meant_by(&notice) {
                return;
            }
        }
    }

    fn is_meant_by(&self, notice: &Notice) -> bool {
        match &*self.naming {
            Naming::Fixed(name) => *name == notice.catalog,
            Naming::ByAuthority(names) => {
                let names = names.lock();
                let is_new = notice
                    .silent_since
                    .is_some_and(|since| self.opened_at >= since);
                names.contains(&*notice.catalog)
                    || names.len() == MAX_NAMES
                    || (names.is_empty() && is_new)
            }
        }
    }
}

/// Returns the first label of the `:authority`, in lower case. An IP address has none.
fn first_label(uri: &Uri) -> Option<String> {
    let host = uri.host()?;
    if host.starts_with('[') || host.parse::<Ipv4Addr>().is_ok() {
        return None;
    }
    host.split('.').next().map(str::to_ascii_lowercase)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn the_name_is_the_first_label_of_a_host_name() {
        for (authority, expected) in [
            ("Red-Hat.olm.svc.cluster.local.:50051", Some("red-hat")),
            ("redhat", Some("redhat")),
            ("10.0.0.1:50051", None),
            ("[::1]:50051", None),
        ] {
            let uri = format!("http://{authority}/").parse().unwrap();
            assert_eq!(first_label(&uri).as_deref(), expected, "{authority}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_silent_connection_is_told_only_if_it_has_opened_since_the_swap() {
        let clients = Clients::default();
        let (_, before) = clients.connect(None);
        tokio::time::advance(Duration::from_secs(1)).await;
        let swapped_at = Instant::now();
        let (_, since) = clients.connect(None);
        let (naming, of_another) = clients.connect(None);
        naming.name_of_call(&Uri::from_static("http://b/"));

        clients.send_goaway("a", Some(swapped_at));
        let told = [before, since, of_another].map(|mut one| one.wait().now_or_never().is_some());
        assert_eq!(told, [false, true, false]);
    }
}
