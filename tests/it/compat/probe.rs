//! `grpc_health_probe`: its flags, its TLS and its exit codes.

use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;

use super::{LOOPBACK, run, user};
use crate::remote::mock::{IDENTITY, Mock, Reply};
use crate::support::Server;

#[test]
fn the_probe_of_olm_passes_on_a_serving_catalog() {
    let user = user();
    let server = Server::spawn(&mut user.upstream(&format!("opm serve configs {LOOPBACK}")));
    let address = server.address;
    let port = server.address.port();
    let outcome = run(
        &user,
        &format!("grpc_health_probe -addr=:{port} -rpc-timeout=5s -connect-timeout=1m"),
    )
    .succeeds();
    assert_eq!(
        (outcome.stdout.as_str(), outcome.stderr.as_str()),
        ("", "status: SERVING\n")
    );
    let flags = "-service Registry -gzip -v -tls=false -rpc-header a:b --rpc-header=c:d \
                 -user-agent=x -rpc-timeout 1m";
    let outcome = run(
        &user,
        &format!("/bin/grpc_health_probe --addr {address} -connect-timeout=1m {flags}"),
    )
    .succeeds();
    assert!(outcome.stderr.contains("time elapsed"));
}

#[test]
fn bad_arguments_give_1() {
    let user = user();
    for flags in [
        "-h",
        "-v",
        "-addr=nowhere",
        "-addr=:0 -bogus",
        "-addr=:0 -rpc-timeout=0s",
        "-addr=:0 -rpc-header=nocolon",
        "-addr=:0 -tls-no-verify",
        "-addr=:0 -tls -tls-no-verify -tls-server-name=a",
        "-addr=:0 -tls -tls-client-key=a",
        "-addr=:0 -tls -tls-ca-cert=missing",
        "-addr=:0 -alts",
    ] {
        assert_eq!(
            run(&user, &format!("grpc_health_probe {flags}")).code,
            Some(1),
            "{flags}"
        );
    }
    assert!(
        run(&user, "grpc_health_probe -version")
            .succeeds()
            .stdout
            .starts_with("opshelf ")
    );
}

#[test]
fn no_connection_gives_2() {
    let user = user();
    let website = Mock::start(|_| Reply::new(200, "hello"));
    let unheard = tokio::net::TcpSocket::new_v4().unwrap();
    unheard.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    for address in [unheard.local_addr().unwrap(), website.address] {
        let outcome = run(
            &user,
            &format!("grpc_health_probe -addr={address} -connect-timeout=200ms -rpc-timeout=1m"),
        );
        assert_eq!(outcome.code, Some(2), "{outcome:?}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_failed_call_gives_3_and_another_status_4() {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter
        .set_service_status("resting", tonic_health::ServingStatus::NotServing)
        .await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let http2 = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
            tokio::spawn(http2.serve_connection(
                TokioIo::new(stream),
                TowerToHyperService::new(health.clone()),
            ));
        }
    });
    let probe = |flags: String| {
        run(
            &user(),
            &format!("grpc_health_probe -connect-timeout=1m {flags}"),
        )
        .code
    };
    assert_eq!(
        probe(format!("-addr={address} -rpc-timeout=1m -service=unknown")),
        Some(3)
    );
    assert_eq!(
        probe(format!("-addr={address} -rpc-timeout=1m -service=resting")),
        Some(4)
    );
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    assert_eq!(
        probe(format!(
            "-addr={} -rpc-timeout=50ms",
            silent.local_addr().unwrap()
        )),
        Some(3)
    );
}

#[test]
fn the_probe_speaks_tls() {
    let user = user();
    let from_windows = |pem: String| format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    user.home.write("crt", from_windows(IDENTITY.cert.pem()));
    user.home
        .write("key", from_windows(IDENTITY.signing_key.serialize_pem()));
    let serve = format!(
        "opshelf serve configs {LOOPBACK} --tls-cert=crt --tls-key=key --tls-client-ca=crt"
    );
    let server = Server::spawn(&mut user.upstream(&serve));
    let probe = format!(
        "grpc_health_probe -addr={} -connect-timeout=1m -rpc-timeout=1m -tls",
        server.address
    );
    let client = "-tls-client-cert=crt -tls-client-key=key";
    for (flags, code) in [
        (format!("{client} -tls-ca-cert=crt"), 0),
        (format!("{client} -tls-no-verify"), 0),
        (
            format!("{client} -tls-ca-cert=crt -tls-server-name=other.invalid"),
            2,
        ),
        (client.to_owned(), 2),
        ("-tls-ca-cert=crt".to_owned(), 2),
    ] {
        let outcome = run(&user, &format!("{probe} {flags}"));
        assert_eq!(outcome.code, Some(code), "{flags}: {outcome:?}");
    }
}
