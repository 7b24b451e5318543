//! A server that follows tags which move, break and hang.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::fixtures::User;
use super::images::{CONFIGS, Image, layer};
use super::mock::{Mock, Reply};
use super::registry::reference;
use crate::operations::{get, metric};
use crate::support::{Folder, Server, eventually, package};

/// A registry with one tag. It is down while the tag names nothing.
pub struct Repository {
    pub mock: Mock,
    /// Whoever holds this lock makes the registry hang.
    pub image: Arc<Mutex<Option<Image>>>,
}

impl Repository {
    pub fn holding(image: Image) -> Self {
        let image = Arc::new(Mutex::new(Some(image)));
        let shared = Arc::clone(&image);
        let mock = Mock::start(move |request| match &*shared.lock() {
            Some(image) => image.answer(request),
            None => Reply::new(503, "").with("retry-after", "0"),
        });
        Self { mock, image }
    }

    pub fn reference(&self) -> String {
        reference(&self.mock)
    }

    pub fn push(&self, image: Image) {
        *self.image.lock() = Some(image);
    }

    pub fn go_down(&self) {
        *self.image.lock() = None;
    }

    async fn is_polled(&self, times: usize) {
        let polls = || self.mock.count("HEAD", "/manifests/");
        let target = polls() + times;
        eventually("it is polled", async || (polls() >= target).then_some(())).await;
    }
}

pub fn status(server: &Server) -> Value {
    serde_json::from_str(&get(server.http_address(), "/api/v1/status").1).unwrap()
}

pub async fn metric_becomes(server: &Server, name: &str, value: f64) {
    let probe = async || (metric(server, name) == Some(value)).then_some(());
    eventually(&format!("{name} is {value}"), probe).await;
}

#[tokio::test]
async fn the_digest_that_was_pulled_is_the_one_remembered() {
    // The poll sees `good` and the pull gets `stray`. From then on the tag names `good`.
    let tags = Mutex::new(vec!["good", "stray", "good", "old"]);
    let current = Mutex::new(Image::of("old"));
    let registry = Mock::start(move |request| {
        if request.path.ends_with("/v1")
            && let Some(name) = tags.lock().pop()
        {
            *current.lock() = Image::of(name);
        }
        current.lock().answer(request)
    });
    let user = User::new();
    let server = Server::spawn(&mut user.serve(&[&reference(&registry)]));
    server.comes_to_serve(&["good"]).await;
}

#[tokio::test]
async fn a_bad_image_is_pulled_once_and_again_on_sighup() {
    let no_catalog = Image::new(&[], [layer().file("readme", "hello").gzip()]);
    let invalid = Image::new(&[CONFIGS], [layer().file("configs/a.json", "{").gzip()]);
    let mut damaged = Image::of("b");
    damaged.blobs[0].1[30] ^= 1;

    let user = User::new();
    let repository = Repository::holding(Image::of("a"));
    let server = Server::spawn(&mut user.serve(&[&repository.reference()]));
    for bad in [no_catalog, invalid, damaged] {
        let layer = bad.layer();
        repository.push(bad);
        metric_becomes(&server, "opshelf_reload_failing", 1.0).await;
        repository.is_polled(5).await;
        assert_eq!(repository.mock.count("GET", &layer), 1);
        assert_eq!(server.packages().await, ["a"]);

        server.signal("HUP");
        let pulled_again = async || (repository.mock.count("GET", &layer) > 1).then_some(());
        eventually("it is pulled again", pulled_again).await;

        repository.push(Image::of("a"));
        metric_becomes(&server, "opshelf_reload_failing", 0.0).await;
    }
}

#[tokio::test]
#[expect(clippy::await_holding_lock, reason = "the lock makes a registry hang")]
async fn a_source_that_hangs_or_fails_holds_up_no_other() {
    let user = User::new();
    let flaky = Repository::holding(Image::of("a"));
    let sound = Repository::holding(Image::of("b"));
    let folder = Folder::of(&package("c", "1.0.0"));
    let sources = [&flaky.reference(), &sound.reference(), folder.arg()];
    let server = Server::spawn(&mut user.serve(&sources));

    let hang = flaky.image.lock();
    let requests = flaky.mock.requests().len();
    sound.push(Image::of("b2"));
    server.comes_to_serve(&["a", "b2", "c"]).await;
    folder.write_json("d.json", &package("d", "1.0.0"));
    server.comes_to_serve(&["a", "b2", "c", "d"]).await;
    // No request has timed out meanwhile.
    assert!(flaky.mock.requests().len() <= requests + 1);
    assert!(!server.log().contains("trying again"));
    drop(hang);

    flaky.go_down();
    metric_becomes(&server, "opshelf_reload_failing", 1.0).await;
    sound.push(Image::of("b3"));
    server.comes_to_serve(&["a", "b3", "c", "d"]).await;
    assert_eq!(metric(&server, "opshelf_reload_failing"), Some(1.0));
}

#[tokio::test]
async fn the_status_and_the_metrics_show_the_image_in_service() {
    let user = User::new();
    let repository = Repository::holding(Image::of("a"));
    let source = repository.reference();
    let server = Server::spawn(&mut user.serve(&[&source]));

    // The second image has another digest, and the same catalog.
    let rebuilt = Image::of("a").with_manifest(|manifest| manifest["annotations"] = json!({}));
    for image in [Image::of("a"), rebuilt] {
        let digest = image.top().0["digest"].as_str().unwrap().to_owned();
        repository.push(image);
        let series = format!(r#"opshelf_image_verified{{source="{source}",digest="{digest}"}}"#);
        metric_becomes(&server, &series, 0.0).await;
        let expected = json!([{"source": source, "digest": digest, "verified": false}]);
        assert_eq!(status(&server)["images"], expected);
    }
    assert_eq!(metric(&server, "opshelf_reloads_total"), Some(0.0));
}
