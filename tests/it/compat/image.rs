//! The file systems of the image and of a converted catalog image, as buildah builds them in
//! `.ci/checks/remote`.

use std::net::UdpSocket;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::LOOPBACK;
use crate::remote::fixtures::{User, catalog, configmap};
use crate::remote::real::{account, apply, setting};
use crate::support::{Folder, Outcome, Server};

/// Runs a line in a read-only root, as a user that the image has never heard of. Each mount is a
/// path in `volumes`.
fn contained(root: &str, volumes: &Folder, mounts: &[&str], line: &str) -> Command {
    std::fs::set_permissions(volumes.path(), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = Command::new("/usr/bin/bwrap");
    command
        .uid(1_000_620_000)
        .gid(0)
        .env_clear()
        .env("PATH", "/bin")
        .current_dir("/")
        .arg("--die-with-parent");
    // File by file, so that a mount needs no mount point in the image.
    for entry in std::fs::read_dir(setting(root)).unwrap().flatten() {
        let below = if entry.file_name() == "etc" {
            entry.path().read_dir().unwrap().flatten().collect()
        } else {
            vec![entry]
        };
        for path in below.iter().map(std::fs::DirEntry::path) {
            command
                .arg("--ro-bind")
                .arg(&path)
                .arg(std::path::Path::new("/").join(path.strip_prefix(setting(root)).unwrap()));
        }
    }
    for mount in mounts {
        command
            .arg("--bind")
            .arg(volumes.join(mount))
            .arg(format!("/{mount}"));
    }
    command
        .args(["--dev", "/dev", "--remount-ro", "/"])
        .args(line.split(' '));
    command
}

fn writable(volumes: &Folder, folder: &str) {
    std::fs::create_dir_all(volumes.join(folder)).unwrap();
    std::fs::set_permissions(volumes.join(folder), PermissionsExt::from_mode(0o777)).unwrap();
}

fn probe(volumes: &Folder, mounts: &[&str], address: &str) {
    let line = format!("grpc_health_probe -addr={address} -rpc-timeout=5s -connect-timeout=30s");
    Outcome::of(&mut contained("IMAGE_ROOT", volumes, mounts, &line)).succeeds();
}

#[tokio::test]
#[ignore = "needs buildah and bubblewrap"]
async fn a_converted_image_serves_by_its_own_entrypoint() {
    let volumes = Folder::new();
    let line = format!("{} {LOOPBACK}", setting("CONVERTED_COMMAND"));
    let server = Server::spawn(&mut contained("CONVERTED_ROOT", &volumes, &[], &line));
    probe(&volumes, &[], &format!(":{}", server.address.port()));
    let packages = server.packages().await.join(" ");
    assert_eq!(
        packages,
        User::new().packages(&[concat!(env!("CARGO_MANIFEST_DIR"), "/catalogs/example")])
    );
    assert_eq!(
        packages,
        User::new().packages(&[&setting("CONVERTED_LAYOUT")])
    );
}

#[tokio::test]
#[ignore = "needs buildah and bubblewrap"]
async fn extracted_content_is_served_beside_the_cache_of_opm() {
    let volumes = Folder::new();
    volumes
        .write("extracted-catalog/catalog/a.json", catalog("a"))
        .write("extracted-catalog/cache/pogreb.v1/digest", "0");
    let serve = format!("/bin/opm serve /extracted-catalog/catalog {LOOPBACK}");
    let cached = format!("{serve} --cache-dir=/extracted-catalog/cache");
    let packages = async |mounts, line| {
        Server::spawn(&mut contained("IMAGE_ROOT", &volumes, mounts, line))
            .packages()
            .await
    };
    assert_eq!(
        packages(&["extracted-catalog"], &cached).await,
        ["a"],
        "with nowhere to write"
    );
    writable(&volumes, "extracted-catalog/cache");
    assert_eq!(packages(&["extracted-catalog"], &cached).await, ["a"]);
    assert_eq!(
        volumes
            .join("extracted-catalog/cache")
            .read_dir()
            .unwrap()
            .count(),
        2
    );
    writable(&volumes, "tmp");
    assert_eq!(packages(&["extracted-catalog", "tmp"], &serve).await, ["a"]);
}

#[tokio::test]
#[ignore = "needs buildah, bubblewrap and kube-apiserver"]
async fn configmap_server_uses_the_service_account_of_its_pod() {
    const ACCOUNT: &str = "var/run/secrets/kubernetes.io/serviceaccount";
    let user = User::new();
    let volumes = Folder::new();
    let mut manifest = configmap("nginx");
    manifest["metadata"]["name"] = "in-pod".into();
    apply(&manifest);
    let config = std::fs::read(account(&user, "pod", "get", "in-pod").await).unwrap();
    let config: Value = serde_json::from_slice(&config).unwrap();
    let text = |pointer| config.pointer(pointer).unwrap().as_str().unwrap();
    let authority = BASE64_STANDARD
        .decode(text("/clusters/0/cluster/certificate-authority-data"))
        .unwrap();
    volumes
        .write(&format!("{ACCOUNT}/ca.crt"), authority)
        .write(&format!("{ACCOUNT}/namespace"), "olm");
    volumes.write(&format!("{ACCOUNT}/token"), text("/users/0/user/token"));
    writable(&volumes, "tmp");

    let mut command = contained(
        "IMAGE_ROOT",
        &volumes,
        &[ACCOUNT, "tmp"],
        &format!("configmap-server -c in-pod -n olm {LOOPBACK}"),
    );
    let port = text("/clusters/0/cluster/server")
        .rsplit(':')
        .next()
        .unwrap();
    let server = Server::spawn(
        command
            .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
            .env("KUBERNETES_SERVICE_PORT", port),
    );
    assert_eq!(server.packages().await, ["nginx"]);
}

#[test]
#[ignore = "needs buildah and bubblewrap"]
fn host_names_resolve_with_no_shared_library() {
    const RESOLVER: &str = "127.0.53.53";
    let resolver = UdpSocket::bind((RESOLVER, 53)).unwrap();
    std::thread::spawn(move || {
        let mut query = [0; 512];
        while let Ok((length, client)) = resolver.recv_from(&mut query) {
            // A question of type A gets 127.0.0.1, and any other gets no record.
            let is_a = query[length - 3] == 1;
            let head = [
                query[0],
                query[1],
                0x81,
                0x80,
                0,
                1,
                0,
                u8::from(is_a),
                0,
                0,
                0,
                0,
            ];
            let record: &[u8] = if is_a {
                &[0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1]
            } else {
                &[]
            };
            resolver
                .send_to(&[&head, &query[12..length], record].concat(), client)
                .unwrap();
        }
    });
    let volumes = Folder::new();
    volumes
        .write("a.json", catalog("a"))
        .write("etc/hosts", "127.0.0.1 listed.test\n");
    volumes.write("etc/resolv.conf", format!("nameserver {RESOLVER}\n"));
    let server = Server::start(&[volumes.join("a.json").to_str().unwrap()]);
    for name in ["listed.test", "asked.test"] {
        probe(
            &volumes,
            &["etc/hosts", "etc/resolv.conf"],
            &format!("{name}:{}", server.address.port()),
        );
    }
}
