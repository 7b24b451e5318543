//! One server of many catalogs.

mod http;
mod list_file;
mod routing;
mod sharing;

use serde_json::Value;
use tonic::Status;

use crate::operations::get;
use crate::support::{Folder, Olm, Server, eventually, package};

/// Makes a folder with a catalog for each name, whose one package has that name too.
fn catalogs(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for name in names {
        folder.write_json(&format!("{name}/catalog.json"), &package(name, "1.0.0"));
    }
    folder
}

/// Starts a server in the folder. It polls so rarely that only file events can explain a reload.
fn serve(folder: &Folder, arguments: &str) -> Server {
    let mut command = Server::command(&["--http=127.0.0.1:0", "--poll=3600"]);
    Server::spawn(
        command
            .args(arguments.split(' '))
            .current_dir(folder.path()),
    )
}

/// Lists the packages on a new connection with this `:authority`.
async fn packages(server: &Server, authority: &str) -> Result<Vec<String>, Status> {
    Olm::dial_as(authority, server.address)
        .await
        .packages()
        .await
}

pub async fn comes_to_serve(server: &Server, catalog: &str, expected: &[&str]) {
    eventually(&format!("{catalog} has {expected:?}"), async || {
        (packages(server, catalog).await.ok()? == expected).then_some(())
    })
    .await;
}

fn json(server: &Server, path: &str) -> Value {
    serde_json::from_str(&get(server.http_address(), path).1).unwrap()
}

fn status_code(server: &Server, path: &str) -> u16 {
    let (line, _) = get(server.http_address(), path);
    line.split(' ').nth(1).unwrap().parse().unwrap()
}

/// Waits until the text at this JSON pointer of `/api/v1/catalogs` has these words.
async fn comes_to_report(server: &Server, pointer: &str, words: &str) {
    eventually(&format!("{pointer} says {words}"), async || {
        let answer = json(server, "/api/v1/catalogs");
        answer
            .pointer(pointer)?
            .as_str()?
            .contains(words)
            .then_some(())
    })
    .await;
}
