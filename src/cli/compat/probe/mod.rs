//! `grpc_health_probe`, which the kubelet runs inside every catalog pod that OLM starts.

mod duration;
mod tls;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Parser;
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue};
use tonic_health::pb::health_check_response::ServingStatus;

use super::go_flags;
use crate::cli::output::{print, tell};
use crate::server::probe::{Address, Error, HealthProbe, HealthReply};

/// Ask a gRPC server for its health. This is opshelf, under the name of the program that it
/// replaces
#[derive(Parser)]
#[command(
    name = "grpc_health_probe",
    after_help = "Flags take one dash or two.\n\
                  Exit codes: 0 serving, 1 bad arguments, 2 no connection, 3 the call failed, \
                  4 not serving."
)]
struct ProbeFlags {
    /// The server; with no host, this machine
    #[arg(long, value_name = "[HOST]:PORT", value_parser = parse_address)]
    addr: Option<Address>,
    /// The service to ask about
    #[arg(long, default_value = "", hide_default_value = true)]
    service: String,
    /// How long to keep trying to connect
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = duration::parse)]
    connect_timeout: Duration,
    /// How long to wait for the answer
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = duration::parse)]
    rpc_timeout: Duration,
    /// The User-Agent header
    #[arg(long, default_value = "grpc_health_probe")]
    user_agent: http::HeaderValue,
    /// One more header. May be repeated
    #[arg(long, value_name = "NAME: VALUE", value_parser = parse_header)]
    rpc_header: Vec<(AsciiMetadataKey, AsciiMetadataValue)>,
    /// Compress the request
    #[arg(long)]
    gzip: bool,
    /// Also print how long each step took
    #[arg(long = "v")]
    verbose: bool,
    /// Print the version
    #[arg(long)]
    version: bool,
    #[command(flatten)]
    tls: tls::TlsFlags,
    #[arg(long, hide = true)]
    alts: bool,
    #[arg(long, hide = true)]
    spiffe: bool,
    /// Go stops reading flags at the first argument.
    #[arg(hide = true, trailing_var_arg = true)]
    _ignored: Vec<String>,
}

/// These are upstream's exit codes.
#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    BadArguments = 1,
    NoConnection = 2,
    CallFailed = 3,
    NotServing = 4,
    Spiffe = 20,
}

pub fn run() -> ExitCode {
    let arguments = go_flags::with_two_dashes::<ProbeFlags>(std::env::args_os());
    let exit = match go_flags::parse::<ProbeFlags>(arguments) {
        Ok(flags) => flags.run().unwrap_or_else(|error| {
            tell(format!("error: {error}").trim_end());
            Exit::BadArguments
        }),
        Err(error) => {
            tell(error.to_string().trim_end());
            Exit::BadArguments
        }
    };
    ExitCode::from(exit as u8)
}

impl ProbeFlags {
    /// Runs the probe and prints its outcome. An error means that the flags are wrong.
    fn run(self) -> anyhow::Result<Exit> {
        if self.version {
            print(concat!("opshelf ", env!("CARGO_PKG_VERSION")))?;
            return Ok(Exit::Success);
        }
        let address = self.addr.context("-addr is required, as in -addr=:50051")?;
        if self.alts || self.spiffe {
            let not_provided = "-alts and -spiffe are not provided by opshelf: use -tls";
            ensure!(!self.alts && !self.tls.is_on, not_provided);
            tell(&format!("error: {not_provided}"));
            return Ok(Exit::Spiffe);
        }
        let probe = HealthProbe {
            address,
            tls: self.tls.into_settings()?,
            service: self.service,
            user_agent: self.user_agent,
            headers: self.rpc_header,
            compresses: self.gzip,
            connect_timeout: self.connect_timeout,
            rpc_timeout: self.rpc_timeout,
        };
        match probe.run() {
            Ok(reply) => Ok(report_reply(&reply, self.verbose)),
            Err(error) => Ok(report_error(&error)),
        }
    }
}

fn report_reply(reply: &HealthReply, is_verbose: bool) -> Exit {
    if reply.status != ServingStatus::Serving {
        let status = reply.status.as_str_name();
        tell(&format!("service unhealthy (responded with {status:?})"));
        return Exit::NotServing;
    }
    if is_verbose {
        tell(&format!(
            "time elapsed: connect={:?} rpc={:?}",
            reply.connect_time, reply.rpc_time
        ));
    }
    tell("status: SERVING");
    Exit::Success
}

fn report_error(error: &Error) -> Exit {
    tell(format!("error: {error}").trim_end());
    match error {
        Error::Runtime(_) | Error::PemFile { .. } | Error::TlsSetup(_) | Error::ServerName(_) => {
            Exit::BadArguments
        }
        Error::Connect { .. } | Error::ConnectTimeout { .. } => Exit::NoConnection,
        Error::Unimplemented | Error::Rpc { .. } | Error::RpcTimeout(_) => Exit::CallFailed,
    }
}

fn parse_address(text: &str) -> anyhow::Result<Address> {
    let (host, port) = text
        .rsplit_once(':')
        .context("expected HOST:PORT or :PORT")?;
    let host = match host.trim_matches(['[', ']']) {
        "" => None,
        host => Some(host.to_owned()),
    };
    let port = port.parse()?;
    Ok(Address { host, port })
}

fn parse_header(text: &str) -> anyhow::Result<(AsciiMetadataKey, AsciiMetadataValue)> {
    let (name, value) = text.split_once(':').context("expected NAME: VALUE")?;
    Ok((name.trim().parse()?, value.trim().parse()?))
}
