//! Forwards a local port to a pod, as `kubectl port-forward` does.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::thread;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

use super::client::{ApiServer, REQUEST_TIMEOUT};
use super::error::Error;
use super::pods::PodPort;

/// One port-forward. Each local connection gets a WebSocket of its own to the API server.
struct PortForward<'a> {
    server: &'a ApiServer,
    target: &'a PodPort,
    first_error: Mutex<Option<Error>>,
}

impl ApiServer {
    /// Runs `job` with an address on the loopback interface that leads to the pod until it returns.
    /// If it fails because the pod cannot be reached, the error says why that is.
    pub fn with_port_forward<T, E: From<Error>>(
        &self,
        target: &PodPort,
        job: impl FnOnce(SocketAddr) -> Result<T, E>,
    ) -> Result<T, E> {
        let listener = self.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.map_err(Error::LocalPort)?;
        let address = listener.local_addr().map_err(Error::LocalPort)?;
        let forward = PortForward {
            server: self,
            target,
            first_error: Mutex::default(),
        };
        let outcome = thread::scope(|scope| {
            // Dropping the sender ends the thread, even if the job panics.
            let (_sender, is_done) = oneshot::channel();
            scope.spawn(|| self.block_on(forward.serve(listener, is_done)));
            job(address)
        });
        outcome.map_err(|error| forward.first_error.into_inner().map_or(error, E::from))
    }
}

impl PortForward<'_> {
    async fn serve(&self, listener: TcpListener, mut is_done: oneshot::Receiver<()>) {
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                _ = &mut is_done => return,
                Some(()) = connections.next() => {}
                accepted = listener.accept() => match accepted {
                    Ok((socket, _)) => connections.push(self.connect(socket)),
                    Err(error) => return self.record(Error::LocalPort(error)),
                },
            }
        }
    }

    /// The socket stays open until any error is recorded, since closing it is what ends the job.
    async fn connect(&self, mut socket: TcpStream) {
        if let Err(error) = self.relay(&mut socket).await {
            self.record(error);
        }
    }

    async fn relay(&self, socket: &mut TcpStream) -> Result<(), Error> {
        let PodPort {
            namespace,
            pod,
            port,
        } = self.target;
        socket.set_nodelay(true).map_err(Error::LocalPort)?;
        let pods: Api<Pod> = Api::namespaced(self.server.client().clone(), namespace);
        let ports = [*port];
        let request = pods.portforward(pod, &ports);
        let mut forwarder = self.server.reply(REQUEST_TIMEOUT, request).await?;
        let (Some(mut stream), Some(refusal)) =
            (forwarder.take_stream(*port), forwarder.take_error(*port))
        else {
            return Err(Error::LocalPort(io::ErrorKind::NotConnected.into()));
        };
        tokio::select! {
            biased;
            Some(message) = refusal => Err(Error::PortForward { message }),
            // The job reports a broken connection better, as it knows what it was doing.
            _ = tokio::io::copy_bidirectional(socket, &mut stream) => Ok(()),
        }
    }

    fn record(&self, error: Error) {
        self.first_error.lock().get_or_insert(error);
    }
}
