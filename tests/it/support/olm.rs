//! A gRPC client that behaves as OLM's does.

use std::net::SocketAddr;

use tonic::transport::{Channel, Endpoint};

use super::api;
use super::api::registry_client::RegistryClient;
use super::server::{all, eventually};

/// A client that counts its connections, as OLM's counts the times that it turns READY.
pub struct Olm {
    pub client: RegistryClient<Channel>,
    pub connections: tokio::sync::watch::Receiver<usize>,
}

impl Olm {
    pub async fn dial(address: SocketAddr) -> Self {
        Self::dial_as("catalog", address).await
    }

    /// Connects to the address, and sends this `:authority` with each call.
    pub async fn dial_as(authority: &str, address: SocketAddr) -> Self {
        let (count, connections) = tokio::sync::watch::channel(0);
        let connector = tower::service_fn(move |_| {
            count.send_modify(|count| *count += 1);
            async move {
                tokio::net::TcpStream::connect(address)
                    .await
                    .map(hyper_util::rt::TokioIo::new)
            }
        });
        let endpoint = Endpoint::from_shared(format!("http://{authority}"))
            .unwrap()
            .initial_stream_window_size(65_535)
            .initial_connection_window_size(1 << 30);
        Self {
            client: RegistryClient::new(endpoint.connect_with_connector(connector).await.unwrap()),
            connections,
        }
    }

    /// tonic reconnects only when it has a call to make, where OLM does so at once. So this makes
    /// calls that the server takes no note of.
    pub async fn next_connection(&mut self) {
        let known = *self.connections.borrow();
        eventually("the connection is renewed", async || {
            let _ = self
                .client
                .get_bundle(api::GetBundleRequest::default())
                .await;
            (*self.connections.borrow() > known).then_some(())
        })
        .await;
    }

    pub async fn packages(&mut self) -> Result<Vec<String>, tonic::Status> {
        let packages = all(self.client.list_packages(api::ListPackageRequest {}).await).await?;
        Ok(packages.into_iter().map(|package| package.name).collect())
    }

    pub async fn listing(
        &mut self,
    ) -> Result<tonic::Response<tonic::Streaming<api::Bundle>>, tonic::Status> {
        self.client.list_bundles(api::ListBundlesRequest {}).await
    }
}
