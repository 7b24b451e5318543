//! Starts the binary as a server, reads its log, and calls it over gRPC.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tonic::transport::{Channel, Endpoint};
use tonic::{Response, Status, Streaming};

use super::api;
use super::api::registry_client::RegistryClient;
use super::command::opshelf;

/// This timeout only ends a test that would hang. It is no measure of speed.
const WAIT_TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A server is a child process, which is killed when this value is dropped.
pub struct Server {
    child: Child,
    log: Arc<Mutex<String>>,
    pub address: SocketAddr,
}

impl Server {
    /// Runs `opshelf serve` with these arguments, on a free port of the loopback interface.
    pub fn start(args: &[&str]) -> Self {
        Self::spawn(&mut Self::command(args))
    }

    /// Prepares the command that [`Self::start`] runs, for a test that needs to adjust it.
    pub fn command(args: &[&str]) -> Command {
        let mut command = opshelf(&["serve", "--host", "127.0.0.1", "-p", "0"]);
        command.args(args);
        command
    }

    /// Runs the command, and returns once the server has logged its address.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let mut lines = stderr.lines().map_while(Result::ok);

        let mut log = String::new();
        let address = loop {
            let Some(line) = lines.next() else {
                panic!("the server ended with {:?}:\n{log}", child.wait());
            };
            log.push_str(&format!("{line}\n"));
            if let Some(address) = logged_address(&line, "address") {
                break address;
            }
        };

        // The rest is read as it comes, because a full pipe would block the server.
        let log = Arc::new(Mutex::new(log));
        let shared_log = Arc::clone(&log);
        thread::spawn(move || {
            for line in lines {
                shared_log.lock().push_str(&format!("{line}\n"));
            }
        });
        Self {
            child,
            log,
            address,
        }
    }

    /// Returns what the server has logged so far.
    pub fn log(&self) -> String {
        self.log.lock().clone()
    }

    /// Returns the HTTP address of a server that was started with `--http 127.0.0.1:0`.
    pub fn http_address(&self) -> SocketAddr {
        logged_address(&self.log(), "http").expect("the server has logged an HTTP address")
    }

    /// Waits until the log has these words this many times.
    pub async fn logs(&self, words: &str, times: usize) {
        eventually(words, async || {
            let count = self.log().matches(words).count();
            (count >= times).then_some(())
        })
        .await;
    }

    /// Waits until the server has these packages and no others.
    pub async fn comes_to_serve(&self, packages: &[&str]) {
        eventually(&format!("it serves {packages:?}"), async || {
            (self.try_packages().await.ok()? == packages).then_some(())
        })
        .await;
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends the server a signal such as `TERM`.
    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.pid());
        let status = Command::new("sh").args(["-c", &script]).status().unwrap();
        assert!(status.success());
    }

    /// Waits until the server exits.
    pub async fn exit_status(&mut self) -> ExitStatus {
        eventually("the server exits", async || self.child.try_wait().unwrap()).await
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint::from_shared(format!("http://{}", self.address)).unwrap()
    }

    /// Opens a new connection.
    pub async fn channel(&self) -> Channel {
        self.endpoint().connect().await.unwrap()
    }

    /// Makes a client on a new connection, which accepts replies of any size.
    pub async fn client(&self) -> RegistryClient<Channel> {
        RegistryClient::new(self.channel().await).max_decoding_message_size(usize::MAX)
    }

    /// Returns the names that `ListPackages` gives.
    pub async fn packages(&self) -> Vec<String> {
        self.try_packages().await.unwrap()
    }

    /// Calls `ListPackages`, which fails now and then while the catalog is swapped: unlike OLM's
    /// client, tonic does not repeat a call that met GOAWAY.
    pub async fn try_packages(&self) -> Result<Vec<String>, Status> {
        let mut client = RegistryClient::new(self.endpoint().connect_lazy());
        let response = client.list_packages(api::ListPackageRequest {}).await;
        let packages = all(response).await?;
        Ok(packages.into_iter().map(|package| package.name).collect())
    }

    /// Returns the bundles that `ListBundles` gives.
    pub async fn bundles(&self) -> Vec<api::Bundle> {
        let mut client = self.client().await;
        let response = client.list_bundles(api::ListBundlesRequest {}).await;
        all(response).await.unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Errors are ignored, because the server may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Finds the address in a field of the log, which may be in the text format or in JSON.
fn logged_address(log: &str, field: &str) -> Option<SocketAddr> {
    let as_text = format!(" {field}=");
    let as_json = format!("\"{field}\":\"");
    let (_, rest) = log.split_once(&as_text).or(log.split_once(&as_json))?;
    let value = rest.split([' ', '"', '\n']).next()?;
    value.parse().ok()
}

/// Collects every message of a stream.
pub async fn all<T>(response: Result<Response<Streaming<T>>, Status>) -> Result<Vec<T>, Status> {
    let mut stream = response?.into_inner();
    let mut messages = Vec::new();
    while let Some(message) = stream.message().await? {
        messages.push(message);
    }
    Ok(messages)
}

/// Polls until `probe` gives a value. `condition` names what is awaited, for the failure message.
pub async fn eventually<T>(condition: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + WAIT_TIMEOUT;
    loop {
        if let Some(value) = probe().await {
            return value;
        }
        assert!(
            Instant::now() < deadline,
            "gave up waiting until {condition}"
        );
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
