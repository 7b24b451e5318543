//! The far end of a port-forward: the WebSocket protocol that a kubelet speaks.

use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};
use tokio_tungstenite::tungstenite::{Error, Message};

const DATA_CHANNEL: u8 = 0;
const ERROR_CHANNEL: u8 = 1;

/// Every pod of a kubelet leads to the same server.
#[derive(Clone, Default)]
pub struct Kubelet {
    /// Without a server, nothing listens in the pods.
    pub server: Option<SocketAddr>,
    /// The path and query of each port-forward so far.
    pub forwards: Arc<Mutex<Vec<String>>>,
}

impl Kubelet {
    pub fn leading_to(server: SocketAddr) -> Self {
        Self {
            server: Some(server),
            ..Self::default()
        }
    }

    /// Serves one port-forward, from its handshake on.
    pub async fn forward(&self, client: impl AsyncRead + AsyncWrite + Unpin) -> Result<(), Error> {
        let mut target = String::new();
        let accept = |request: &Request, mut response: Response| {
            target = request.uri().to_string();
            let protocol = "v4.channel.k8s.io".parse().unwrap();
            response
                .headers_mut()
                .insert("sec-websocket-protocol", protocol);
            Ok(response)
        };
        let mut client = tokio_tungstenite::accept_hdr_async(client, accept).await?;
        let port: u16 = target.rsplit('=').next().unwrap().parse().unwrap();
        self.forwards.lock().push(target);
        for channel in [DATA_CHANNEL, ERROR_CHANNEL] {
            client.send(frame(channel, &port.to_le_bytes())).await?;
        }
        let Some(server) = self.server else {
            client
                .send(frame(ERROR_CHANNEL, b"connection refused in the pod"))
                .await?;
            // To close with unread data would reset the connection, and might lose that message.
            while client.next().await.transpose()?.is_some() {}
            return Ok(());
        };

        let mut server = TcpStream::connect(server).await?;
        let mut buffer = vec![0; 32 << 10];
        loop {
            tokio::select! {
                message = client.next() => match message.transpose()? {
                    Some(Message::Binary(bytes)) => server.write_all(&bytes[1..]).await?,
                    _ => return Ok(()),
                },
                count = server.read(&mut buffer) => match count? {
                    0 => return client.close(None).await,
                    count => client.send(frame(DATA_CHANNEL, &buffer[..count])).await?,
                },
            }
        }
    }
}

fn frame(channel: u8, bytes: &[u8]) -> Message {
    Message::binary([&[channel], bytes].concat())
}

/// Listens on the loopback interface, and serves each connection on a thread of the listener's own.
pub fn listen<F>(serve: impl Fn(TcpStream) -> F + Send + 'static) -> SocketAddr
where
    F: Future<Output = Result<(), Error>> + Send + 'static,
{
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let accept_all = async move {
        let listener = TcpListener::from_std(listener).unwrap();
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(serve(socket));
        }
    };
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build().unwrap();
    std::thread::spawn(move || runtime.block_on(accept_all));
    address
}
