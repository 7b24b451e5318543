//! A server with HTTP on, and a plain client for it.

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

use crate::support::{Folder, Server};

/// A catalog folder, and a server of it with HTTP on.
pub struct Site {
    pub server: Server,
    pub folder: Folder,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Site {
    pub fn of(documents: &[Value]) -> Self {
        Self::with(Folder::of(documents), &[])
    }

    pub fn with(folder: Folder, flags: &[&str]) -> Self {
        Self {
            server: Server::start(&[&[folder.arg(), "--http", "127.0.0.1:0"], flags].concat()),
            folder,
        }
    }

    /// On a connection of its own. The body is not read yet.
    pub async fn open(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
    ) -> Response<Incoming> {
        self.request(method, target, headers, Bytes::new()).await
    }

    pub async fn post(&self, target: &str, body: impl Into<Bytes>) -> Reply {
        Reply::of(self.request("POST", target, &[], body.into()).await).await
    }

    async fn request(
        &self,
        method: &str,
        target: &str,
        headers: &[(&str, &str)],
        body: Bytes,
    ) -> Response<Incoming> {
        let stream = TcpStream::connect(self.server.http_address())
            .await
            .unwrap();
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream))
            .await
            .unwrap();
        tokio::spawn(connection);
        let request = Request::builder()
            .method(method)
            .uri(target)
            .header("host", "localhost");
        let request = headers.iter().fold(request, |request, &(name, value)| {
            request.header(name, value)
        });
        sender
            .send_request(request.body(Full::new(body)).unwrap())
            .await
            .unwrap()
    }

    pub async fn send(&self, method: &str, target: &str, headers: &[(&str, &str)]) -> Reply {
        Reply::of(self.open(method, target, headers).await).await
    }

    pub async fn get(&self, target: &str) -> Reply {
        self.send("GET", target, &[]).await
    }

    /// The answer of a route of the JSON API, which must succeed.
    pub async fn json(&self, route: &str) -> Value {
        let reply = self.get(&format!("/api/v1/{route}")).await;
        assert_eq!(reply.status, 200, "{route}: {}", reply.text());
        reply.json()
    }
}

impl Reply {
    pub async fn of(response: Response<Incoming>) -> Self {
        let (head, body) = response.into_parts();
        Self {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.collect().await.unwrap().to_bytes(),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn documents(&self) -> Vec<Value> {
        self.text()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}
