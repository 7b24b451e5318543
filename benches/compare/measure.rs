//! Runs servers and commands, and measures their time and memory. It needs Linux, for `/proc`.

use std::fs;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tonic::transport::{Channel, Endpoint};

use crate::api::registry_client::RegistryClient;

/// `/proc` counts CPU time in ticks of this length.
const TICK_MS: f64 = 10.0;
/// A job is repeated until it has cost this much, so that a tick more or less means little.
const MIN_CPU_MS: f64 = 500.0;
/// These fields of `/proc/PID/status` give the greatest and the present resident size.
const PEAK: &str = "VmHWM:";
const RESIDENT: &str = "VmRSS:";
/// In `/proc/PID/stat`, this many fields after the name come before the user and the system time of
/// a process, and before those of the children that it has waited for.
const OWN_TIMES: usize = 11;
const CHILDREN_TIMES: usize = 13;

/// A server that the benchmark started, and kills when this is dropped.
pub struct Server {
    child: Child,
    pub address: SocketAddr,
    /// It took this long from its launch until the port opened.
    pub start_ms: f64,
}

impl Server {
    /// Starts `opshelf serve` with these arguments, on loopback.
    pub fn ours(binary: &Path, args: &[&str]) -> Self {
        Self::start(
            Command::new(binary)
                .args(["serve", "--host", "127.0.0.1"])
                .args(args),
        )
    }

    /// Starts `opm serve` with these arguments, and no profiling port.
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
        let address = free_address();
        let started = Instant::now();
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

    /// Returns the CPU time of all its threads so far, in steps of 10 ms.
    pub fn cpu_ms(&self) -> f64 {
        cpu_ms(self.child.id(), OWN_TIMES)
    }

    /// Repeats a job, in growing batches, and returns the server's CPU time for one.
    pub async fn cpu_ms_each(&self, mut job: impl AsyncFnMut()) -> f64 {
        let before = self.cpu_ms();
        let mut count = 0u32;
        while self.cpu_ms() - before < MIN_CPU_MS {
            for _ in 0..=count / 4 {
                job().await;
                count += 1;
            }
        }
        (self.cpu_ms() - before) / f64::from(count)
    }

    pub fn peak_mib(&self) -> f64 {
        memory_mib(self.child.id(), PEAK).expect("the server is alive")
    }

    pub fn resident_mib(&self) -> f64 {
        memory_mib(self.child.id(), RESIDENT).expect("the server is alive")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Opens a connection, with windows about as wide as those that OLM's client grows to.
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
    pub cpu_ms: f64,
    /// This is as last sampled, a millisecond or so before the end.
    pub peak_mib: f64,
    pub code: Option<i32>,
}

/// Runs a command to its end, with its output thrown away.
pub fn command(binary: &Path, args: &[&str]) -> Run {
    let cpu_before = ended_children_cpu_ms();
    let started = Instant::now();
    let mut child = Command::new(binary)
        .args(args)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("it starts");
    let mut peak = 0.0;
    loop {
        peak = memory_mib(child.id(), PEAK).unwrap_or(peak);
        if let Some(status) = child.try_wait().expect("it is our child") {
            return Run {
                ms: ms_since(started),
                cpu_ms: ended_children_cpu_ms() - cpu_before,
                peak_mib: peak,
                code: status.code(),
            };
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Returns the CPU time of all the commands and servers that have ended.
pub fn ended_children_cpu_ms() -> f64 {
    cpu_ms(std::process::id(), CHILDREN_TIMES)
}

fn cpu_ms(pid: u32, fields_before: usize) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).expect("the process is alive");
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    let times = after_name.split_whitespace().skip(fields_before).take(2);
    let ticks: f64 = times
        .map(|ticks| ticks.parse::<f64>().expect("a count"))
        .sum();
    ticks * TICK_MS
}

fn memory_mib(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let (_, rest) = status.split_once(field)?;
    let kib: f64 = rest.split_whitespace().next()?.parse().ok()?;
    Some(kib / 1024.0)
}

pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}
