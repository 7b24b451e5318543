//! What a running server does about a push that is not signed.

use super::fixtures::{Key, Registry, digest_of};
use crate::operations::metric;
use crate::remote::fixtures::User;
use crate::remote::images::Image;
use crate::support::{Outcome, Server, eventually};

async fn reload_failing_becomes(server: &Server, value: f64) {
    eventually("reload_failing changes", async || {
        metric(server, "opshelf_reload_failing").filter(|found| *found == value)
    })
    .await;
}

#[tokio::test]
async fn an_unsigned_push_is_not_served_until_its_signature_arrives() {
    let user = User::new();
    let key = Key::new();
    user.home.write("key.pub", key.pem());
    let [old, new] = [Image::of("a"), Image::of("b")];
    let registry = Registry::holding(&old);
    let sign = |image| registry.attach(image, &[key.attachment(image, &registry.repository())]);
    sign(&old);
    let line = format!(
        "opshelf serve --host 127.0.0.1 -p 0 --http :0 --poll 0.1 --use-http --verify-key key.pub {}",
        registry.image()
    );
    let server = Server::spawn(&mut user.upstream(&line));

    registry.push(&new);
    reload_failing_becomes(&server, 1.0).await;
    server
        .logs(
            &format!("a signature of {}, and found none", digest_of(&new)),
            1,
        )
        .await;
    // After this many searches, only a poll can notice the signature.
    let signature_tag = format!("{}.sig", digest_of(&new).replace(':', "-"));
    eventually("it looks again", async || {
        (registry.mock.count("GET", &signature_tag) >= 3).then_some(())
    })
    .await;
    assert_eq!(server.packages().await, ["a"]);
    assert_eq!(registry.mock.count("GET", &new.layer()), 0);

    sign(&new);
    reload_failing_becomes(&server, 0.0).await;
    eventually("it serves the signed image", async || {
        (server.try_packages().await.ok()? == ["b"]).then_some(())
    })
    .await;
}

#[tokio::test]
async fn the_cache_stands_in_for_the_registry_only_under_the_same_key() {
    let user = User::new();
    let key = Key::new();
    user.home.write("key.pub", key.pem());
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    registry.attach(&image, &[key.attachment(&image, &registry.repository())]);
    let line = format!(
        "opshelf serve --host 127.0.0.1 -p 0 --http :0 --cache-dir cache --use-http --verify-key key.pub {}",
        registry.image()
    );
    let verified = format!(
        r#"opshelf_image_verified{{source="{}",digest="{}"}}"#,
        registry.image(),
        digest_of(&image)
    );
    let serves_it_as_verified = async || {
        let server = Server::spawn(&mut user.upstream(&line));
        assert_eq!(server.packages().await, ["a"]);
        assert_eq!(metric(&server, &verified), Some(1.0));
    };
    serves_it_as_verified().await;
    registry.answer("/v2/", 503, "");
    serves_it_as_verified().await;

    user.home.write("key.pub", Key::new().pem());
    Outcome::of(&mut user.upstream(&line)).fails_with(&["other sources or trust settings", "503"]);
}
