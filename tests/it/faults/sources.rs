//! Sources that are deleted, that hang or that go away.

use std::fs;
use std::net::SocketAddr;
use std::process::{Command, Stdio};

use futures_util::future::join_all;

use super::relay::{Fault, Relay};
use super::{Dice, Editions, leftovers, rounds};
use crate::remote::fixtures::{User, catalog, configmap};
use crate::remote::images::Image;
use crate::remote::mock::{Mock, Reply};
use crate::support::{Folder, Outcome, Server, bulky_package, eventually, run};

const FAILED: &str = "reload failed";
/// Every kind of source needs a longer reply than this.
const FEW_BYTES: usize = 400;

#[tokio::test]
async fn a_catalog_outlasts_its_folder_its_snapshot_and_its_cache() {
    let editions = Editions::of("a").await;
    let disk = Folder::new();
    let snapshot = disk.join("a.db").to_str().unwrap().to_owned();
    let build = || run(&["build", editions.folder.arg(), "--to", &snapshot]).succeeds();
    build();
    let servers = [editions.folder.arg(), &snapshot]
        .map(|source| Server::start(&[source, "--cache-dir", disk.arg(), "--poll=0.1"]));
    let kept = fs::read(editions.folder.join("catalog.json")).unwrap();
    fs::remove_dir_all(editions.folder.path()).unwrap();
    fs::remove_dir_all(disk.path()).unwrap();
    for server in &servers {
        server.logs(FAILED, 1).await;
        assert!(server.bundles().await == editions.answers[0]);
    }
    editions.folder.write("catalog.json", kept);
    editions.write(1);
    build();
    join_all(
        servers
            .iter()
            .map(|server| editions.comes_to_serve(server, 1)),
    )
    .await;
}

#[tokio::test]
async fn a_served_folder_that_is_named_like_an_image_is_not_pulled_when_it_goes_missing() {
    let image = Image::of("pulled");
    let registry = Mock::start(move |request| image.answer(request));
    let name = format!("{}/catalog:v1", registry.address);
    let user = User::new();
    user.home
        .write(&format!("{name}/catalog.json"), catalog("local"));
    let arguments = ["serve", "--host=127.0.0.1", "-p0", "--use-http", &name];
    let server = Server::spawn(&mut user.command(&arguments));

    fs::rename(user.home.join(&name), user.home.join("moved")).unwrap();
    server.signal("HUP");
    eventually("the reload fails or pulls", async || {
        let has_reacted = server.log().contains(FAILED) || !registry.requests().is_empty();
        has_reacted.then_some(())
    })
    .await;

    assert_eq!(registry.requests().len(), 0, "{}", server.log());
    assert_eq!(server.packages().await, ["local"]);
}

/// A remote source behind a relay. It can have the package `a` or the package `b`.
struct Remote {
    user: User,
    relay: Relay,
    name: String,
    editions: [SocketAddr; 2],
    _servers: Vec<(Server, Folder)>,
}

const PACKAGES: [&str; 2] = ["a", "b"];

impl Remote {
    fn registry() -> Self {
        let images = PACKAGES.map(Image::of);
        Self::new(
            "ADDRESS/catalog:v1",
            images.map(|image| Mock::start(move |request| image.answer(request)).address),
            Vec::new(),
        )
    }

    fn cluster() -> Self {
        let api = |package| {
            let mut object = configmap(package);
            object["metadata"]["resourceVersion"] = package.into();
            Mock::start(move |_| Reply::new(200, object.to_string())).address
        };
        Self::new("configmap://olm/catalog", PACKAGES.map(api), Vec::new())
    }

    fn server() -> Self {
        let folders = PACKAGES.map(|package| Folder::of(&bulky_package(package, 1, "")));
        let servers = folders.map(|folder| (Server::start(&[folder.arg()]), folder));
        Self::new(
            "grpc://ADDRESS",
            servers.each_ref().map(|(server, _)| server.address),
            servers.into(),
        )
    }

    fn new(name: &str, editions: [SocketAddr; 2], _servers: Vec<(Server, Folder)>) -> Self {
        let user = User::new();
        let relay = Relay::to(editions[0]);
        user.uses_cluster(relay.address);
        Self {
            name: name.replace("ADDRESS", &relay.address.to_string()),
            user,
            relay,
            editions,
            _servers,
        }
    }

    fn serve(&self) -> Command {
        self.user.command(&[
            "serve",
            "--host=127.0.0.1",
            "-p0",
            "--poll=0.1",
            "--use-http",
            &self.name,
        ])
    }

    fn assert_start_fails(&self) {
        let outcome = Outcome::of(&mut self.serve()).fails_with(&["cannot read", &self.name]);
        assert!(
            !outcome.stderr.contains("serving") && leftovers(self.user.home.path()).is_empty(),
            "{outcome:?}"
        );
    }

    async fn fails_at_the_start(self) {
        let mut dice = Dice(0);
        for _ in 0..rounds(1) {
            self.relay
                .set(self.editions[0], Some(Fault::Hang(dice.below(FEW_BYTES))));
            let child = self.serve().stderr(Stdio::piped()).spawn().unwrap();
            self.relay.strikes().await;
            Outcome::of(Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]))
                .succeeds();
            let output = child.wait_with_output().unwrap();
            assert!(
                output.status.success()
                    && !String::from_utf8_lossy(&output.stderr).contains("serving")
            );

            self.relay
                .set(self.editions[0], Some(Fault::Cut(dice.below(FEW_BYTES))));
            self.assert_start_fails();
        }
    }

    async fn fails_in_service(self) {
        let server = Server::spawn(&mut self.serve());
        let mut dice = Dice(100);
        for round in 0..rounds(4) {
            let old = round % 2;
            let new = 1 - round % 2;
            let failures = server.log().matches(FAILED).count();
            let fault = if round % 4 == 3 {
                Fault::Cut
            } else {
                Fault::Hang
            }(dice.below(FEW_BYTES));
            self.relay.set(self.editions[new], Some(fault));
            self.relay.strikes().await;
            if let Fault::Cut(_) = fault {
                server.logs(FAILED, failures + 1).await;
            }
            assert_eq!(
                eventually("an answer", async || server.try_packages().await.ok()).await,
                [PACKAGES[old]]
            );

            self.relay.set(self.editions[new], None);
            server.logs("serving a new catalog", round + 1).await;
            assert_eq!(
                eventually("an answer", async || server.try_packages().await.ok()).await,
                [PACKAGES[new]]
            );
        }
    }
}

#[tokio::test]
async fn a_registry_that_hangs_or_goes_away_opens_no_port() {
    Remote::registry().fails_at_the_start().await;
}

#[tokio::test]
async fn a_cluster_or_a_server_that_hangs_or_goes_away_opens_no_port() {
    Remote::cluster().fails_at_the_start().await;
    Remote::server().fails_at_the_start().await;
}

#[tokio::test]
async fn a_source_that_hangs_or_goes_away_leaves_the_last_catalog_and_is_followed_again() {
    join_all(
        [Remote::registry(), Remote::cluster(), Remote::server()].map(Remote::fails_in_service),
    )
    .await;
}

#[test]
#[ignore = "needs four minutes"]
fn a_source_that_hangs_for_good_is_given_up() {
    std::thread::scope(|scope| {
        for bytes in [0, FEW_BYTES] {
            for remote in [Remote::registry(), Remote::cluster(), Remote::server()] {
                remote
                    .relay
                    .set(remote.editions[0], Some(Fault::Hang(bytes)));
                scope.spawn(move || remote.assert_start_fails());
            }
        }
    });
}
