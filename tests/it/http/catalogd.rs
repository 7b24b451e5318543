//! OLM v1's catalog API, held to what catalogd does.

use std::io::Read;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::{Reply, Site};
use crate::support::{Folder, bulky_package, eventually, package};

const ALL: &str = "/catalogs/default/api/v1/all";
const METAS: &str = "/catalogs/default/api/v1/metas";

fn lines(documents: &[Value]) -> String {
    documents
        .iter()
        .map(|document| format!("{document}\n"))
        .collect()
}

#[tokio::test]
async fn all_is_every_document_in_source_order_as_go_writes_it() {
    let folder = Folder::new();
    let custom = "schema: notes\nname: last\nz: {b: 1.0, a: \"<&>\\u2028é\"}\nA: [true]\n";
    folder
        .write("z.yaml", custom)
        .write_json("b/catalog.json", &package("b", "1.0.0"));
    let reversed: Vec<Value> = package("c", "1.0.0").into_iter().rev().collect();
    folder.write_json("a.json", &reversed);
    let reply = Site::with(folder, &[])
        .get(&format!("{ALL}?anything=ignored"))
        .await;

    let last = "{\"A\":[true],\"name\":\"last\",\"schema\":\"notes\",\"z\":{\"a\":\"<&>\\u2028é\",\"b\":1}}\n";
    assert_eq!(
        reply.text(),
        lines(&reversed) + &lines(&package("b", "1.0.0")) + last
    );
    assert_eq!(reply.header("content-type"), Some("application/jsonl"));
    assert_eq!(
        reply.header("content-length"),
        Some(&*reply.body.len().to_string())
    );
    assert_eq!(
        (reply.header("accept-ranges"), reply.header("vary")),
        (Some("bytes"), Some("Accept-Encoding"))
    );
    assert_eq!(
        (reply.header("etag"), reply.header("cache-control")),
        (None, None)
    );
}

#[tokio::test]
async fn metas_matches_every_given_key_exactly() {
    let note = json!({"schema": "notes", "package": "a", "name": "it's 100%"});
    let site = Site::of(&[package("a", "1.0.0"), package("ab", "1.0.0"), vec![note]].concat());
    for (query, names) in [
        (
            "",
            &[
                "a",
                "stable",
                "a.v1.0.0",
                "ab",
                "stable",
                "ab.v1.0.0",
                "it's 100%",
            ][..],
        ),
        ("package=a", &["stable", "a.v1.0.0", "it's 100%"]),
        ("schema=olm.package&name=a", &["a"]),
        (
            "schema=olm.bundle&package=&name=",
            &["a.v1.0.0", "ab.v1.0.0"],
        ),
        ("package=ab&package=a&schema=olm.bundle", &["ab.v1.0.0"]),
        ("name=it%27s+100%25", &["it's 100%"]),
        ("package=A", &[]),
        ("package=%25", &[]),
    ] {
        let reply = site.get(&format!("{METAS}?{query}")).await;
        assert_eq!((reply.status, reply.header("accept-ranges")), (200, None));
        assert_eq!(
            reply
                .documents()
                .iter()
                .map(|document| &document["name"])
                .collect::<Vec<_>>(),
            names,
            "{query}"
        );
    }
}

#[tokio::test]
async fn errors_are_catalogds_and_in_its_order() {
    let site = Site::with(
        Folder::of(&package("a", "1.0.0")),
        &["--catalog-name", "my.shelf"],
    );
    assert_eq!(site.get("/catalogs/my.shelf/api/v1/all").await.status, 200);
    let long = format!("{}/api/v1/all", "a".repeat(254));
    for (method, target, status, body) in [
        ("POST", "my.shelf/api/v1/all/", 404, "404 page not found\n"),
        (
            "POST",
            "my.shelf/api/v1/graphql",
            404,
            "404 page not found\n",
        ),
        ("GET", "", 404, "404 page not found\n"),
        ("DELETE", "Bad/api/v1/all", 405, "Method Not Allowed\n"),
        ("GET", "Bad/api/v1/metas?x=1", 400, "invalid catalog name: "),
        ("GET", "a..b/api/v1/all", 400, "invalid catalog name: "),
        ("GET", "%ff/api/v1/all", 400, "invalid catalog name: "),
        ("GET", &long, 400, "invalid catalog name: "),
        (
            "GET",
            "other/api/v1/metas?Package=a",
            400,
            "400 Bad Request\n",
        ),
        ("GET", "default/api/v1/all", 404, "404 Not Found\n"),
    ] {
        let reply = site.send(method, &format!("/catalogs/{target}"), &[]).await;
        assert_eq!(reply.status, status, "{target}");
        assert!(
            reply.text().starts_with(body) && reply.text().ends_with('\n'),
            "{target}: {}",
            reply.text()
        );
        assert_eq!(
            reply.header("content-type"),
            Some("text/plain; charset=utf-8")
        );
        assert_eq!(
            (
                reply.header("x-content-type-options"),
                reply.header("allow")
            ),
            (Some("nosniff"), None)
        );
    }
}

#[tokio::test]
async fn preconditions_are_judged_in_order_on_both_routes() {
    let site = Site::of(&package("a", "1.0.0"));
    let now = site
        .get(ALL)
        .await
        .header("last-modified")
        .unwrap()
        .to_owned();
    let before =
        httpdate::fmt_http_date(httpdate::parse_http_date(&now).unwrap() - Duration::from_secs(1));
    let now = now.as_str();
    let before = before.as_str();
    for (headers, status) in [
        (
            &[("if-match", "*"), ("if-unmodified-since", before)][..],
            200,
        ),
        (&[("if-match", "\"*\""), ("if-none-match", "*")], 412),
        (&[("if-unmodified-since", before)], 412),
        (
            &[("if-unmodified-since", "Sunday, 06-Nov-94 08:49:37 GMT")],
            412,
        ),
        (&[("if-unmodified-since", "Sun Nov  6 08:49:37 1994")], 412),
        (&[("if-unmodified-since", now)], 200),
        (&[("if-none-match", "*")], 304),
        (
            &[("if-none-match", "\"a\""), ("if-modified-since", now)],
            200,
        ),
        (&[("if-modified-since", now)], 304),
        (&[("if-modified-since", before)], 200),
        (&[("if-modified-since", "yesterday")], 200),
    ] {
        for route in [ALL, METAS] {
            let reply = site.send("GET", route, headers).await;
            assert_eq!(
                (reply.status, reply.header("last-modified")),
                (status, Some(now)),
                "{route} {headers:?}"
            );
            if status == 304 {
                assert_eq!(
                    (reply.header("content-type"), reply.header("content-length")),
                    (None, None)
                );
            }
        }
    }
}

#[tokio::test]
async fn ranges_are_slices_of_the_whole_body() {
    let site = Site::of(&bulky_package("a", 40, ""));
    let whole = site.get(ALL).await;
    let total = whole.body.len();
    let date = whole.header("last-modified").unwrap();
    let line_starts = whole
        .text()
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .filter(|&at| at < total);
    for start in line_starts
        .flat_map(|at| [at - 1, at])
        .chain([0, total - 1])
    {
        let end = (start + 30_000).min(total);
        let range = format!("bytes={start}-{}", start + 29_999);
        let reply = site
            .send(
                "GET",
                ALL,
                &[
                    ("range", &range),
                    ("if-range", date),
                    ("accept-encoding", "gzip"),
                ],
            )
            .await;
        assert_eq!(
            reply.header("content-range"),
            Some(&*format!("bytes {start}-{}/{total}", end - 1))
        );
        assert!(
            reply.status == 206 && reply.body == whole.body[start..end],
            "{range}"
        );
    }

    let several = site
        .send(
            "GET",
            ALL,
            &[("range", "bytes=-2000,0-4"), ("accept-encoding", "gzip")],
        )
        .await;
    let boundary = several
        .header("content-type")
        .unwrap()
        .strip_prefix("multipart/byteranges; boundary=")
        .unwrap();
    let part = |start: usize, end: usize| {
        let head = format!(
            "Content-Range: bytes {start}-{}/{total}\r\nContent-Type: application/jsonl",
            end - 1
        );
        format!(
            "--{boundary}\r\n{head}\r\n\r\n{}\r\n",
            &whole.text()[start..end]
        )
    };
    assert_eq!(
        several.text(),
        format!(
            "{}{}--{boundary}--\r\n",
            part(total - 2000, total),
            part(0, 5)
        )
    );

    let past = site
        .send("GET", ALL, &[("range", &format!("bytes={total}-"))])
        .await;
    assert_eq!(
        (past.status, past.header("content-range")),
        (416, Some(&*format!("bytes */{total}")))
    );
    for (route, condition) in [
        (ALL, "\"tag\""),
        (ALL, "Sun, 06 Nov 1994 08:49:37 GMT"),
        (METAS, date),
    ] {
        let reply = site
            .send(
                "GET",
                route,
                &[("range", "bytes=0-4"), ("if-range", condition)],
            )
            .await;
        assert!(
            reply.status == 200 && reply.body == whole.body,
            "{route} {condition}"
        );
    }
    let head = site.send("HEAD", ALL, &[]).await;
    assert_eq!(
        (head.header("content-length"), head.body.len()),
        (Some(&*total.to_string()), 0)
    );
}

#[tokio::test]
async fn bodies_from_1024_bytes_are_compressed_on_request() {
    let padded = |name: &str, length: usize| {
        let bare = json!({"schema": "pad", "name": name, "pad": ""})
            .to_string()
            .len()
            + 1;
        json!({"schema": "pad", "name": name, "pad": "x".repeat(length - bare)})
    };
    let documents = [
        bulky_package("a", 30, ""),
        vec![padded("short", 1023), padded("long", 1024)],
    ]
    .concat();
    let site = Site::of(&documents);
    for (name, coding) in [("short", None), ("long", Some("gzip"))] {
        let reply = site
            .send(
                "GET",
                &format!("{METAS}?name={name}"),
                &[("accept-encoding", "gzip")],
            )
            .await;
        assert_eq!(reply.header("content-encoding"), coding);
    }

    let gzip = site
        .send("GET", ALL, &[("accept-encoding", "gzip, zstd;q=0.5")])
        .await;
    assert_eq!(
        (gzip.header("accept-ranges"), gzip.header("content-length")),
        (None, None)
    );
    assert_eq!(gzip.headers.get_all("vary").iter().count(), 1);
    let mut text = String::new();
    flate2::read::GzDecoder::new(&gzip.body[..])
        .read_to_string(&mut text)
        .unwrap();
    assert!(text == lines(&documents));
    let zstd = site
        .send("GET", ALL, &[("accept-encoding", "gzip, zstd")])
        .await;
    assert!(zstd::decode_all(&zstd.body[..]).unwrap() == text.as_bytes());
}

/// Its body outgrows every socket buffer, so a download that is not read stays under way.
fn huge(mark: &str) -> Vec<Value> {
    bulky_package("a", 600, mark)
}

#[tokio::test]
async fn a_download_ends_on_the_catalog_that_it_began_with() {
    let site = Site::of(&huge("old"));
    let unread = site.open("GET", ALL, &[]).await;
    let date = unread.headers()["last-modified"]
        .to_str()
        .unwrap()
        .to_owned();
    site.folder
        .write_json("catalog.json", &package("b", "1.0.0"));
    let newer = eventually("the date changes", async || {
        Some(site.send("GET", ALL, &[("if-modified-since", &date)]).await)
            .filter(|reply| reply.status == 200)
    });
    assert_eq!(newer.await.documents(), package("b", "1.0.0"));
    assert!(Reply::of(unread).await.text() == lines(&huge("old")));
}

#[tokio::test]
async fn stalled_downloads_give_way_to_one_that_is_read() {
    let site = Site::of(&huge(""));
    let mut stalled = Vec::new();
    for _ in 0..64 {
        stalled.push(site.open("GET", ALL, &[]).await);
    }
    assert!(stalled.iter().all(|response| response.status() == 200));
    assert!(site.get(ALL).await.text() == lines(&huge("")));
    assert_eq!(site.server.packages().await, ["a"]);
    site.server.logs("have stalled longest", 1).await;
}
