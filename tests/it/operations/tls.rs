//! TLS on both ports, with certificates that rotate and with client certificates.

use std::net::SocketAddr;
use std::sync::Arc;

use rcgen::{CertifiedKey, KeyPair, generate_simple_self_signed};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, client::TlsStream};
use tonic::transport::Endpoint;

use crate::support::api::registry_client::RegistryClient;
use crate::support::{Folder, Server, all, api, package, run};

type Identity = CertifiedKey<KeyPair>;

fn identity() -> Identity {
    generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

fn save(files: &Folder, identity: &Identity) {
    files.write(
        "tls.crt",
        format!("\u{feff}{}", identity.cert.pem().replace('\n', "\r\n")),
    );
    files.write("tls.key", identity.signing_key.serialize_pem());
}

fn path(files: &Folder, name: &str) -> String {
    files.join(name).to_str().unwrap().to_owned()
}

#[allow(deprecated, reason = "ring, as in the server")]
fn connector(trusted: &Identity, own: Option<&Identity>) -> TlsConnector {
    let mut roots = RootCertStore::empty();
    roots.add(trusted.cert.der().clone()).unwrap();
    let builder = ClientConfig::builder().with_root_certificates(roots);
    let mut config = match own {
        None => builder.with_no_client_auth(),
        Some(own) => {
            let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
            builder
                .with_client_auth_cert(vec![own.cert.der().clone()], key)
                .unwrap()
        }
    };
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Arc::new(config).into()
}

async fn dial(
    connector: TlsConnector,
    address: SocketAddr,
) -> std::io::Result<TlsStream<TcpStream>> {
    connector
        .connect(
            "localhost".try_into().unwrap(),
            TcpStream::connect(address).await?,
        )
        .await
}

/// Whether a gRPC call and an HTTP request get through.
async fn admits(server: &Server, connector: TlsConnector) -> [bool; 2] {
    let address = server.address;
    let for_grpc = connector.clone();
    let dialer = tower::service_fn(move |_| {
        let connector = for_grpc.clone();
        async move {
            dial(connector, address)
                .await
                .map(hyper_util::rt::TokioIo::new)
        }
    });
    let mut client = RegistryClient::new(
        Endpoint::from_static("http://localhost").connect_with_connector_lazy(dialer),
    );
    let http = async {
        let mut stream = dial(connector, server.http_address()).await?;
        let mut status = [0; 12];
        stream.write_all(b"GET /healthz HTTP/1.0\r\n\r\n").await?;
        stream.read_exact(&mut status).await.map(|_| status)
    };
    [
        all(client.list_packages(api::ListPackageRequest {}).await)
            .await
            .is_ok(),
        http.await.is_ok_and(|status| &status == b"HTTP/1.0 200"),
    ]
}

#[tokio::test]
async fn certificates_are_picked_up_when_they_rotate_and_kept_when_they_break() {
    let catalog = Folder::of(&package("a", "1.0.0"));
    let files = Folder::new();
    let first = identity();
    let second = identity();
    save(&files, &first);
    let server = Server::start(&[
        catalog.arg(),
        "--http",
        ":0",
        "--tls-cert",
        &path(&files, "tls.crt"),
        "--tls-key",
        &path(&files, "tls.key"),
    ]);
    assert_eq!(admits(&server, connector(&first, None)).await, [true; 2]);
    assert!(server.try_packages().await.is_err(), "cleartext is refused");

    files.write("tls.crt", second.cert.pem());
    assert_eq!(
        admits(&server, connector(&first, None)).await,
        [true; 2],
        "the key does not match yet"
    );
    server.logs("keeping the last good TLS files", 1).await;
    save(&files, &second);
    assert_eq!(admits(&server, connector(&second, None)).await, [true; 2]);
    assert_eq!(admits(&server, connector(&first, None)).await, [false; 2]);
}

#[tokio::test]
async fn with_a_client_ca_only_its_clients_are_admitted() {
    let catalog = Folder::new();
    let files = Folder::new();
    let own = identity();
    let friend = identity();
    let stranger = identity();
    save(&files, &own);
    files.write("ca.crt", friend.cert.pem());
    let [certificate, key, ca] = ["tls.crt", "tls.key", "ca.crt"].map(|name| path(&files, name));
    let server = Server::start(&[
        catalog.arg(),
        "--http",
        ":0",
        "--tls-cert",
        &certificate,
        "--tls-key",
        &key,
        "--tls-client-ca",
        &ca,
    ]);
    for (client, is_admitted) in [
        (Some(&friend), true),
        (Some(&stranger), false),
        (None, false),
    ] {
        assert_eq!(
            admits(&server, connector(&own, client)).await,
            [is_admitted; 2]
        );
    }
    files.write("ca.crt", stranger.cert.pem() + "\n");
    assert_eq!(
        admits(&server, connector(&own, Some(&stranger))).await,
        [true; 2]
    );
    run(&[
        "serve",
        catalog.arg(),
        "--tls-cert",
        &key,
        "--tls-key",
        &key,
    ])
    .fails_with(&["tls.key", "no complete PEM certificate"]);
}
