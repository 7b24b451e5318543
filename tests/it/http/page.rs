//! The page's files and the packages' icons, as HTTP serves them.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::client::Site;
use crate::support::package;

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[tokio::test]
async fn every_script_and_style_is_built_in() {
    let site = Site::of(&package("a", "1.0.0"));
    let web = Path::new("web");
    let mut served = 0;
    for file in files(web) {
        let media_type = match file.extension().and_then(|extension| extension.to_str()) {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            _ => continue,
        };
        let reply = site
            .get(&format!(
                "/assets/{}",
                file.strip_prefix(web).unwrap().display()
            ))
            .await;
        assert_eq!(
            (reply.status, reply.header("content-type")),
            (200, Some(media_type)),
            "{}",
            file.display()
        );
        served += 1;
    }
    assert!(served > 10);
    for name in [
        "../Cargo.toml",
        "index.html",
        "tsconfig.json",
        "js/types.d.ts",
    ] {
        let reply = site.get(&format!("/assets/{name}")).await;
        assert_eq!(reply.status, 404, "{name}");
    }
}

#[tokio::test]
async fn the_page_keeps_its_policy_when_it_is_revalidated() {
    let site = Site::of(&package("a", "1.0.0"));
    let page = site.get("/").await;
    let policy = page.header("content-security-policy").unwrap();
    assert!(
        policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"),
        "{policy}"
    );
    let again = site
        .send(
            "GET",
            "/",
            &[("if-none-match", page.header("etag").unwrap())],
        )
        .await;
    assert_eq!(
        (again.status, again.header("content-security-policy")),
        (304, Some(policy))
    );
}

#[tokio::test]
async fn an_icon_is_typed_by_its_bytes_and_sandboxed() {
    let icons: [(&str, &str, &[u8], _); 3] = [
        (
            "drawing",
            "image/png",
            b"\xef\xbb\xbf<?xml version='1.0'?><svg/>",
            Some("image/svg+xml"),
        ),
        (
            "picture",
            "text/html\r\nX-Evil: 1",
            b"\x89PNG\r\n",
            Some("image/png"),
        ),
        ("page", "text/html", b"<script>alert(1)</script>", None),
    ];
    let documents = icons.map(|(name, declared, bytes, _)| {
        let mut documents = package(name, "1.0.0");
        documents[0]["icon"] =
            json!({"mediatype": declared, "base64data": BASE64_STANDARD.encode(bytes)});
        documents
    });
    let site = Site::of(&documents.concat());
    for (name, _, bytes, served) in icons {
        let reply = site.get(&format!("/api/v1/icon?package={name}")).await;
        assert!(
            reply
                .header("content-security-policy")
                .unwrap()
                .ends_with("sandbox")
        );
        assert_eq!(
            (reply.status == 200).then(|| (reply.header("content-type").unwrap(), &*reply.body)),
            served.zip(Some(bytes))
        );
    }
}
