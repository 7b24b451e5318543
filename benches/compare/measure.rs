//! Clocks, memory gauges and tables. Linux only: they read `/proc`.

use std::fs;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tonic::transport::{Channel, Endpoint};

use crate::api::registry_client::RegistryClient;

/// A server that the benchmark started, and kills when this is dropped.
pub struct Server {
    child: Child,
    pub address: SocketAddr,
    /// From launch until the port opened.
    pub start_ms: f64,
}

impl Server {
    /// `opshelf serve` with these arguments, on loopback.
    pub fn ours(binary: &Path, args: &[&str]) -> Self {
        Self::start(
            Command::new(binary)
                .args(["serve", "--host", "127.0.0.1"])
                .args(args),
        )
    }

    /// `opm serve` with these arguments, and no profiling port.
    pub fn peer(binary: &Path, args: &[&str]) -> Self {
        let quiet = [
            "serve",
            "--pprof-addr=",
            "-t",
            "/dev/null",
            "--cache-enforce-integrity=false",
        ];
        Self::start(Command::new(binary).args(quiet).args(args))
    }

    fn start(command: &mut Command) -> Self {
        let (address, started) = (free_address(), Instant::now());
        let child = command
            .args(["-p", &address.port().to_string()])
            .stderr(Stdio::null())
            .spawn()
            .expect("it starts");
        let mut server = Self {
            child,
            address,
            start_ms: 0.0,
        };
        while TcpStream::connect(address).is_err() {
            assert!(
                matches!(server.child.try_wait(), Ok(None)),
                "{command:?} ended"
            );
            std::thread::sleep(Duration::from_millis(1));
        }
        server.start_ms = ms_since(started);
        server
    }

    pub async fn channel(&self) -> Channel {
        connect(self.address).await
    }

    pub async fn client(&self) -> RegistryClient<Channel> {
        RegistryClient::new(self.channel().await).max_decoding_message_size(usize::MAX)
    }

    /// The CPU time of all its threads so far, in steps of 10 ms.
    pub fn cpu_ms(&self) -> f64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()))
            .expect("the server is alive");
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        after_name
            .split_whitespace()
            .skip(11)
            .take(2)
            .map(|ticks| ticks.parse::<f64>().expect("a count") * 10.0)
            .sum()
    }

    /// The server's CPU time for one `job`, which is repeated until that comes to half a second.
    pub async fn cpu_ms_each(&self, mut job: impl AsyncFnMut()) -> f64 {
        let (before, mut count) = (self.cpu_ms(), 0u32);
        while self.cpu_ms() - before < 500.0 {
            for _ in 0..=count / 4 {
                job().await;
                count += 1;
            }
        }
        (self.cpu_ms() - before) / f64::from(count)
    }

    pub fn peak_mib(&self) -> f64 {
        peak_mib(self.child.id()).expect("the server is alive")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A new connection, with windows about as wide as those that OLM's client grows to.
pub async fn connect(address: SocketAddr) -> Channel {
    let endpoint = Endpoint::from_shared(format!("http://{address}")).expect("it is a URL");
    let endpoint = endpoint
        .initial_stream_window_size(1 << 20)
        .initial_connection_window_size(1 << 30);
    endpoint.connect().await.expect("the server accepts")
}

pub fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0")
        .and_then(|listener| listener.local_addr())
        .expect("a port is free")
}

pub struct Run {
    pub ms: f64,
    /// As last sampled, a millisecond or so before the end.
    pub peak_mib: f64,
    pub code: Option<i32>,
}

/// Runs a command to its end, with its output thrown away.
pub fn command(binary: &Path, args: &[&str]) -> Run {
    let started = Instant::now();
    let mut child = Command::new(binary)
        .args(args)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("it starts");
    let mut peak = 0.0;
    loop {
        peak = peak_mib(child.id()).unwrap_or(peak);
        if let Some(status) = child.try_wait().expect("it is our child") {
            return Run {
                ms: ms_since(started),
                peak_mib: peak,
                code: status.code(),
            };
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn peak_mib(pid: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(
        status
            .split_once("VmHWM:")?
            .1
            .split_whitespace()
            .next()?
            .parse::<f64>()
            .ok()?
            / 1024.0,
    )
}

pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

/// Samples by name, printed as a Markdown table of medians.
#[derive(Default)]
pub struct Table(Vec<(String, Vec<f64>, Vec<f64>)>);

impl Table {
    pub fn ours(&mut self, name: &str, sample: f64) {
        self.row(name).1.push(sample);
    }

    /// A sample of whatever the row's figure is compared with.
    pub fn other(&mut self, name: &str, sample: f64) {
        self.row(name).2.push(sample);
    }

    fn row(&mut self, name: &str) -> &mut (String, Vec<f64>, Vec<f64>) {
        let index = self
            .0
            .iter()
            .position(|row| row.0 == name)
            .unwrap_or_else(|| {
                self.0.push((name.to_owned(), Vec::new(), Vec::new()));
                self.0.len() - 1
            });
        &mut self.0[index]
    }

    /// Of each row that has both, the other's median over ours.
    pub fn ratios(&mut self) -> Vec<(String, f64)> {
        self.0
            .iter_mut()
            .filter_map(|(name, ours, theirs)| {
                Some((name.clone(), median(theirs)? / median(ours)?))
            })
            .collect()
    }

    /// `other` heads the column of the [`Table::other`] samples.
    pub fn print(mut self, title: &str, other: &str) {
        let shown = |figure: Option<f64>| {
            figure.map_or(String::new(), |figure| {
                format!(
                    "{figure:.*}",
                    (2.0 - figure.log10().floor()).clamp(0.0, 4.0) as usize
                )
            })
        };
        let is_compared = self.0.iter().any(|row| !row.2.is_empty());
        match is_compared {
            true => {
                println!("\n| {title} | opshelf | {other} | {other} / opshelf |\n|---|--:|--:|--:|")
            }
            false => println!("\n| {title} | opshelf |\n|---|--:|"),
        }
        for (name, ours, theirs) in &mut self.0 {
            let (ours, theirs) = (median(ours), median(theirs));
            let ratio = theirs.zip(ours).map(|(theirs, ours)| theirs / ours);
            let beside = if is_compared {
                format!(" {} | {} |", shown(theirs), shown(ratio))
            } else {
                String::new()
            };
            println!("| {name} | {} |{beside}", shown(ours));
        }
    }
}

fn median(samples: &mut [f64]) -> Option<f64> {
    samples.sort_by(f64::total_cmp);
    Some((samples.get(samples.len().checked_sub(1)? / 2)? + samples[samples.len() / 2]) / 2.0)
}
