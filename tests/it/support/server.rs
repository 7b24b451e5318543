use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tonic::transport::{Channel, Endpoint};
use tonic::{Response, Status, Streaming};

use super::api::registry_client::RegistryClient;
use super::{api, opshelf};

/// A server of our own, which is killed when this is dropped.
pub struct Server {
    child: Child,
    log: Arc<Mutex<String>>,
    pub address: SocketAddr,
}

impl Server {
    /// `opshelf serve` with these arguments, on a free port of the loopback interface.
    pub fn start(args: &[&str]) -> Self {
        Self::spawn(&mut Self::command(args))
    }

    pub fn command(args: &[&str]) -> Command {
        opshelf(&[&["serve", "--host", "127.0.0.1", "-p", "0"], args].concat())
    }

    /// Returns once the server has logged its address.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let mut log = String::new();
        let address = lines.by_ref().find_map(|line| {
            log += &format!("{line}\n");
            let after = line
                .split_once(" address=")
                .or(line.split_once("\"address\":\""))?
                .1;
            after.split([' ', '"']).next()?.parse().ok()
        });
        let Some(address) = address else {
            panic!("the server ended with {:?}:\n{log}", child.wait())
        };
        let log = Arc::new(Mutex::new(log));
        let shared = Arc::clone(&log);
        std::thread::spawn(move || {
            lines.for_each(|line| *shared.lock().unwrap() += &format!("{line}\n"))
        });
        Self {
            child,
            log,
            address,
        }
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// For a server started with `--http 127.0.0.1:0`.
    pub fn http_address(&self) -> SocketAddr {
        self.log()
            .split_once(" http=")
            .unwrap()
            .1
            .split(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    }

    /// Waits until the log has these words this many times.
    pub async fn logs(&self, words: &str, times: usize) {
        eventually(words, async || {
            (self.log().matches(words).count() >= times).then_some(())
        })
        .await;
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends a signal such as `TERM`.
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.pid())])
                .status()
                .unwrap()
                .success()
        );
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        eventually("the server exits", async || self.child.try_wait().unwrap()).await
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint::from_shared(format!("http://{}", self.address)).unwrap()
    }

    /// A new connection.
    pub async fn channel(&self) -> Channel {
        self.endpoint().connect().await.unwrap()
    }

    pub async fn client(&self) -> RegistryClient<Channel> {
        RegistryClient::new(self.channel().await).max_decoding_message_size(usize::MAX)
    }

    pub async fn packages(&self) -> Vec<String> {
        self.try_packages().await.unwrap()
    }

    /// Fails now and then during a swap: unlike OLM's client, tonic does not repeat a call that met GOAWAY.
    pub async fn try_packages(&self) -> Result<Vec<String>, Status> {
        let names = all(RegistryClient::new(self.endpoint().connect_lazy())
            .list_packages(api::ListPackageRequest {})
            .await)
        .await?;
        Ok(names.into_iter().map(|package| package.name).collect())
    }

    pub async fn bundles(&self) -> Vec<api::Bundle> {
        all(self
            .client()
            .await
            .list_bundles(api::ListBundlesRequest {})
            .await)
        .await
        .unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Every message of a stream.
pub async fn all<T>(response: Result<Response<Streaming<T>>, Status>) -> Result<Vec<T>, Status> {
    let mut stream = response?.into_inner();
    let mut messages = Vec::new();
    while let Some(message) = stream.message().await? {
        messages.push(message);
    }
    Ok(messages)
}

/// Waits for a condition. The deadline only ends a test that would hang; it is no measure of speed.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = probe().await {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}
