//! A scripted HTTP server on the loopback interface, to stand for a registry, a proxy or a
//! Kubernetes API.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, LazyLock, Mutex};

use rcgen::{CertifiedKey, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// This certificate is self-signed, and names this machine.
pub static IDENTITY: LazyLock<CertifiedKey<KeyPair>> = LazyLock::new(|| {
    rcgen::generate_simple_self_signed(["127.0.0.1".to_owned(), "localhost".to_owned()]).unwrap()
});

/// Returns the settings of a server that has the certificate of [`IDENTITY`].
pub fn tls_config() -> Arc<ServerConfig> {
    #[expect(deprecated, reason = "ring is the one provider that is built in")]
    let builder =
        ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let key = PrivateKeyDer::Pkcs8(IDENTITY.signing_key.serialize_der().into());
    let config = builder.with_single_cert(vec![IDENTITY.cert.der().clone()], key);
    config.unwrap().into()
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

pub struct Reply {
    status: u16,
    headers: String,
    pub body: Vec<u8>,
    /// This many of the promised bytes never come.
    pub missing: usize,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: String::new(),
            body: body.into(),
            missing: 0,
        }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}

pub struct Mock {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        Self::listen(None, answer)
    }

    /// Starts a server with the certificate of [`IDENTITY`].
    pub fn start_tls(answer: impl Fn(&Request) -> Reply + Send + 'static) -> Self {
        Self::listen(Some(tls_config()), answer)
    }

    fn listen(
        tls: Option<Arc<ServerConfig>>,
        answer: impl Fn(&Request) -> Reply + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            address: listener.local_addr().unwrap(),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&mock.requests);
        let answer = move |request: &Request| {
            requests.lock().unwrap().push(request.clone());
            answer(request)
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let _ = match &tls {
                    Some(tls) => exchange(
                        StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream),
                        &answer,
                    ),
                    None => exchange(stream, &answer),
                };
            }
        });
        mock
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn count(&self, method: &str, part_of_path: &str) -> usize {
        self.requests()
            .iter()
            .filter(|request| request.method == method && request.path.contains(part_of_path))
            .count()
    }
}

fn exchange(stream: impl Read + Write, answer: &impl Fn(&Request) -> Reply) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    if !stream
        .fill_buf()?
        .first()
        .is_some_and(u8::is_ascii_uppercase)
    {
        return stream
            .get_mut()
            .write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
    }
    let lines: Vec<_> = stream
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let mut words = lines[0].split(' ').map(str::to_owned);
    let headers = lines.iter().filter_map(|line| line.split_once(": "));
    let headers = headers
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        .collect();
    let mut request = Request {
        method: words.next().unwrap(),
        path: words.next().unwrap(),
        headers,
        body: Vec::new(),
    };
    stream
        .by_ref()
        .take(request.header("content-length").parse().unwrap_or(0))
        .read_to_end(&mut request.body)?;

    let Reply {
        status,
        headers,
        body,
        missing,
    } = answer(&request);
    let head = format!(
        "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n",
        body.len()
    );
    let body = if request.method == "HEAD" {
        &[]
    } else {
        &body[..body.len() - missing]
    };
    stream
        .get_mut()
        .write_all(&[head.as_bytes(), body].concat())?;
    stream.get_mut().flush()
}
