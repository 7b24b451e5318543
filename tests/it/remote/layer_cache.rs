//! What `serve --cache-dir` keeps of an image's layers, and what it then need not fetch.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::SystemTime;

use super::fixtures::User;
use super::images::{CONFIGS, Image, digest, layer};
use super::mock::Mock;
use crate::support::{Server, eventually};

const FOLDER: &str = "cache/opshelf-layers-v1";

/// A registry with one tag, which a test can push to.
struct Registry {
    mock: Mock,
    image: Arc<Mutex<Image>>,
}

impl Registry {
    fn holding(layers: &[&[u8]]) -> Self {
        let image = Arc::new(Mutex::new(Image::default()));
        let shared = Arc::clone(&image);
        let mock = Mock::start(move |request| shared.lock().unwrap().answer(request));
        let registry = Self { mock, image };
        registry.push(CONFIGS.1, layers);
        registry
    }

    /// Pushes an image whose label names `folder` as the catalog.
    fn push(&self, folder: &str, layers: &[&[u8]]) {
        let layers = layers.iter().map(|layer| layer.to_vec());
        *self.image.lock().unwrap() = Image::new(&[(CONFIGS.0, folder)], layers);
    }

    fn downloads(&self, layer: &[u8]) -> usize {
        self.mock.count("GET", &digest(layer))
    }

    fn serve(&self, user: &User) -> Server {
        let image = format!("{}/catalog:v1", self.mock.address);
        let mut command = user.command(&["serve", "--host", "127.0.0.1", "-p", "0"]);
        Server::spawn(command.args(["--poll=0.05", "--cache-dir=cache", "--use-http", &image]))
    }
}

/// Makes a layer with no catalog, whose 256 KiB hardly compress.
fn base_layer() -> Vec<u8> {
    let noise: String = (0..4096_u32)
        .map(|number| digest(&number.to_le_bytes()).replace("sha256:", ""))
        .collect();
    layer().file("bin/opm", noise).gzip()
}

fn package_layer(name: &str) -> Vec<u8> {
    layer().package(&format!("configs/{name}.json")).gzip()
}

fn cached(user: &User, layer: &[u8]) -> PathBuf {
    let hex = digest(layer).replace("sha256:", "");
    user.home.join(&format!("{FOLDER}/{hex}.layer"))
}

#[tokio::test]
async fn a_restart_fetches_no_layer_and_a_base_layer_is_not_kept_whole() {
    let user = User::new();
    let base = base_layer();
    let lower = layer()
        .package("configs/a.json")
        .package("configs/hidden.json")
        .package("opt/b.json")
        .package("opt/c.json")
        .gzip();
    let upper = layer()
        .file("configs/.wh.hidden.json", "")
        .symlink("configs/b.json", "../opt/b.json")
        .hard_link("configs/c.json", "opt/c.json")
        .gzip();
    let registry = Registry::holding(&[&base, &lower, &upper]);
    let downloads = || [&base, &lower, &upper].map(|layer| registry.downloads(layer));
    assert_eq!(registry.serve(&user).packages().await, ["a", "b", "c"]);
    let first_downloads = downloads();

    assert_eq!(registry.serve(&user).packages().await, ["a", "b", "c"]);
    // The layers alone must give the same catalog.
    fs::remove_file(user.home.join("cache/opshelf-cache-v2.db")).unwrap();
    assert_eq!(registry.serve(&user).packages().await, ["a", "b", "c"]);
    assert_eq!(downloads(), first_downloads);
    assert!(cached(&user, &base).metadata().unwrap().len() < 1024);
}

#[tokio::test]
async fn a_push_fetches_the_new_layer_and_removes_only_the_old_one() {
    let user = User::new();
    let foreign_files = ["notes.txt", "my.layer", "old/a.layer"].map(|name| {
        let name = format!("{FOLDER}/{name}");
        user.home.write(&name, "mine").join(&name)
    });
    let base = base_layer();
    let [old, new] = ["old", "new"].map(package_layer);
    let registry = Registry::holding(&[&base, &old]);
    let server = registry.serve(&user);
    assert!(cached(&user, &old).exists());

    registry.push("/configs", &[&base, &new]);
    eventually("it serves the new image", async || {
        (server.try_packages().await.ok()? == ["new"]).then_some(())
    })
    .await;
    assert_eq!(registry.downloads(&base), 1);
    assert_eq!(registry.downloads(&new), 1);
    assert!(!cached(&user, &old).exists());
    assert!(foreign_files.iter().all(|file| file.exists()));
}

#[tokio::test]
async fn a_layer_is_fetched_again_for_files_that_were_not_kept() {
    let user = User::new();
    let both = layer()
        .package("configs/a.json")
        .package("other/b.json")
        .gzip();
    let registry = Registry::holding(&[&both]);
    for (folder, package, downloads) in [
        ("/configs", "a", 1),
        ("/other", "b", 2),
        ("/configs", "a", 2),
    ] {
        registry.push(folder, &[&both]);
        assert_eq!(registry.serve(&user).packages().await, [package]);
        assert_eq!(registry.downloads(&both), downloads);
    }
}

#[tokio::test]
async fn a_damaged_layer_is_fetched_again() {
    let user = User::new();
    let [a, b] = ["a", "b"].map(package_layer);
    let registry = Registry::holding(&[&a, &b]);
    drop(registry.serve(&user));
    let sound = fs::read(cached(&user, &a)).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.len() / 2] ^= 1;
    let cut = sound[..sound.len() - 1].to_vec();
    let another_layers = fs::read(cached(&user, &b)).unwrap();

    for damaged in [flipped, cut, Vec::new(), another_layers] {
        let earlier_downloads = registry.downloads(&a);
        fs::write(cached(&user, &a), damaged).unwrap();
        fs::remove_file(user.home.join("cache/opshelf-cache-v2.db")).unwrap();
        let server = registry.serve(&user);
        assert_eq!(server.packages().await, ["a", "b"]);
        assert!(server.log().contains("it is damaged"), "{}", server.log());
        assert_eq!(registry.downloads(&a), earlier_downloads + 1);
        assert_eq!(fs::read(cached(&user, &a)).unwrap(), sound);
    }
    assert_eq!(registry.downloads(&b), 1);
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_only_a_warning() {
    let user = User::new();
    user.home.write(FOLDER, "mine");
    let server = Registry::holding(&[&package_layer("a")]).serve(&user);
    assert_eq!(server.packages().await, ["a"]);
    assert!(server.log().contains("cannot keep layers"));
    assert_eq!(fs::read(user.home.join(FOLDER)).unwrap(), b"mine");
}

#[tokio::test]
async fn servers_that_share_the_folder_keep_each_others_layers() {
    let user = User::new();
    let base = base_layer();
    let [a, b, c] = ["a", "b", "c"].map(package_layer);
    let first = Registry::holding(&[&base, &a]);
    let second = Registry::holding(&[&base, &b]);
    let servers = thread::scope(|scope| {
        [&first, &first, &second]
            .map(|registry| scope.spawn(|| registry.serve(&user)))
            .map(|thread| thread.join().unwrap())
    });
    for (server, package) in servers.into_iter().zip(["a", "a", "b"]) {
        assert_eq!(server.packages().await, [package]);
    }

    first.push("/configs", &[&c]);
    assert_eq!(first.serve(&user).packages().await, ["c"]);
    let kept = [&base, &a, &b, &c].map(|layer| cached(&user, layer).exists());
    assert_eq!(kept, [true, false, true, true]);
}

#[test]
fn the_layers_of_a_source_that_has_long_been_unused_are_removed() {
    let user = User::new();
    let [old, new] = ["old", "new"].map(package_layer);
    let former = Registry::holding(&[&old]);
    let current = Registry::holding(&[&new]);
    drop(former.serve(&user));
    drop(current.serve(&user));
    assert!(cached(&user, &old).exists());

    for entry in user.home.join(FOLDER).read_dir().unwrap() {
        let file = File::open(entry.unwrap().path()).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    drop(current.serve(&user));
    assert!(!cached(&user, &old).exists());
    assert_eq!(current.downloads(&new), 1);
}
