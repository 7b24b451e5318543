//! Every reader of a user's files gives the same result however the file was saved.

use serde_json::{Value, json};

use crate::remote::fixtures::{SECRET, User, configmap, csv};
use crate::remote::images::{Image, layout};
use crate::remote::mock::{IDENTITY, Mock, Reply};
use crate::remote::registry::{holding, login, with_password};
use crate::support::{Outcome, Server, package};

#[derive(Clone, Copy, Debug)]
struct Saved {
    start: &'static str,
    indent: usize,
    line_end: &'static str,
    ends_last_line: bool,
}

const CLEAN: Saved = Saved {
    start: "",
    indent: 2,
    line_end: "\n",
    ends_last_line: true,
};
const ODD: [Saved; 5] = [
    Saved {
        start: "\u{feff}",
        ..CLEAN
    },
    Saved {
        line_end: "\r\n",
        ..CLEAN
    },
    Saved {
        ends_last_line: false,
        ..CLEAN
    },
    Saved { indent: 4, ..CLEAN },
    Saved {
        start: "\u{feff}",
        indent: 3,
        line_end: "\r\n",
        ends_last_line: false,
    },
];

#[derive(Clone)]
enum Text {
    Yaml(Vec<Value>),
    Json(Vec<Value>),
    /// Lines that may be indented.
    Lines(String),
    Pem(String),
}

impl Saved {
    fn text(self, text: &Text) -> String {
        let pad = " ".repeat(self.indent);
        let pretty = |line: &str| {
            pad.repeat((line.len() - line.trim_start().len()) / 2) + line.trim_start() + "\n"
        };
        let text: String = match text {
            Text::Yaml(documents) => documents
                .iter()
                .map(|it| block(it, &pad))
                .collect::<Vec<_>>()
                .join("---\n"),
            Text::Json(documents) => documents
                .iter()
                .flat_map(|it| format!("{it:#}").lines().map(pretty).collect::<Vec<_>>())
                .collect(),
            Text::Lines(lines) => indented(lines, &pad[2..]),
            Text::Pem(text) => text.clone(),
        };
        let text = if self.ends_last_line {
            &text
        } else {
            text.trim_end()
        };
        format!("{}{}", self.start, text.replace('\n', self.line_end))
    }
}

/// YAML in block style.
fn block(value: &Value, pad: &str) -> String {
    let after_key = |value: &Value| match value {
        Value::String(text) if text.ends_with('\n') => format!(" |\n{}", indented(text, pad)),
        _ if block(value, pad) == format!("{value}\n") => format!(" {value}\n"),
        _ => format!("\n{}", indented(&block(value, pad), pad)),
    };
    match value {
        Value::Object(map) if !map.is_empty() => map
            .iter()
            .map(|(key, it)| format!("{key}:{}", after_key(it)))
            .collect(),
        Value::Array(items) if !items.is_empty() => items
            .iter()
            .map(|item| indented(&block(item, pad), pad).replacen(' ', "-", 1))
            .collect(),
        _ => format!("{value}\n"),
    }
}

fn indented(text: &str, pad: &str) -> String {
    text.lines().map(|line| format!("{pad}{line}\n")).collect()
}

struct Case {
    files: Vec<(String, Text)>,
    line: String,
    /// In the output only if the files are heeded.
    words: &'static str,
}

fn case<'a>(
    line: &str,
    words: &'static str,
    files: impl IntoIterator<Item = (&'a str, Text)>,
) -> Case {
    Case {
        files: files
            .into_iter()
            .map(|(name, text)| (name.to_owned(), text))
            .collect(),
        line: line.to_owned(),
        words,
    }
}

impl Case {
    fn with_bundles(mut self) -> Self {
        let key = |name| format!("operators.operatorframework.io.bundle.{name}.v1");
        let annotations = json!({"annotations": {key("package"): "a", key("channels"): "stable"}});
        let needs = json!({"dependencies": [{"type": "olm.package", "value": {"packageName": "b", "version": "1.0.0"}}]});
        for version in ["1.0.0", "2.0.0"] {
            let files = [
                ("manifests/csv.yaml", release(version)),
                ("metadata/annotations.yaml", annotations.clone()),
                ("metadata/dependencies.yaml", needs.clone()),
                (
                    "metadata/properties.yaml",
                    json!({"properties": [{"type": "mine", "value": "kept"}]}),
                ),
            ];
            self.files
                .extend(files.map(|(name, value)| (format!("a/{version}/{name}"), yaml(value))));
        }
        self
    }

    fn result(&self, saved: Saved) -> String {
        let user = User::new();
        self.files
            .iter()
            .for_each(|(name, text)| _ = user.home.write(name, saved.text(text)));
        let Outcome {
            code,
            stdout,
            stderr,
        } = Outcome::of(&mut user.upstream(&self.line));
        assert_eq!(code, Some(0), "`{}` with {saved:?}: {stderr}", self.line);
        if stdout.is_empty() { stderr } else { stdout }
    }
}

fn yaml(document: Value) -> Text {
    Text::Yaml(vec![document])
}

fn release(version: &str) -> Value {
    csv(
        &format!("a.v{version}"),
        json!({"version": version, "description": "Two\nlines\n"}),
    )
}

fn local() -> Vec<Case> {
    let mut documents = package("a", "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0");
    documents[0]["description"] = "Two\nlines\n".into();
    let catalog = || ("c/a.yaml", Text::Yaml(documents.clone()));
    let manifest =
        json!({"packageName": "a", "channels": [{"name": "stable", "currentCSV": "a.v1.0.0"}]});
    let csvs = json!([release("1.0.0")]);
    let packages = json!([manifest]);
    let mut map = configmap("a");
    (
        map["data"]["clusterServiceVersions"],
        map["data"]["packages"],
    ) = (block(&csvs, "  ").into(), block(&packages, "  ").into());
    let object = |kind, name, spec| json!({"apiVersion": "operators.coreos.com/v1alpha1", "kind": kind, "metadata": {"name": name, "namespace": "n"}, "spec": spec});
    let mut state = vec![
        object(
            "Subscription",
            "a",
            json!({"name": "a", "channel": "stable", "source": "c", "sourceNamespace": "n"}),
        ),
        object(
            "ClusterServiceVersion",
            "a.v1.0.0",
            json!({"version": "1.0.0"}),
        ),
    ];
    state[0]["status"] = json!({"installedCSV": "a.v1.0.0"});
    let operator = json!({"catalog": "c", "packages": [{"name": "a", "minVersion": "2.0.0"}]});
    let imageset = json!({"kind": "ImageSetConfiguration", "mirror": {"operators": [operator]}});
    let basic = json!({"schema": "olm.template.basic", "entries": [
        {"schema": "olm.package", "name": "a", "defaultChannel": "stable"},
        crate::support::channel("a", "stable", "1.0.0"),
        {"schema": "olm.bundle", "image": "a/1.0.0"},
    ]});
    let semver = json!({"Schema": "olm.semver", "Fast": {"Bundles": [{"Image": "a/1.0.0"}, {"Image": "a/2.0.0"}]}});
    let ignored = ["c/first", "c/last"].map(|name| (name, Text::Lines("{ prose".into())));
    let rules = (
        "c/.indexignore",
        Text::Lines("first\n# a comment\nlast".into()),
    );
    vec![
        case("opshelf render c", r"Two\nlines\n", [catalog()]),
        case(
            "opshelf render c",
            r"Two\nlines\n",
            [("c/a.json", Text::Json(documents.clone()))],
        ),
        case(
            "opshelf render c",
            "a.v3.0.0",
            [catalog(), rules].into_iter().chain(ignored),
        ),
        case(
            "opshelf render a",
            r#""replaces": "a.v1.0.0""#,
            [("a/ci.yaml", yaml(json!({"updateGraph": "semver-mode"})))],
        )
        .with_bundles(),
        case("opshelf render a/1.0.0", "olm.package.required", []).with_bundles(),
        case("opshelf render t.yaml", "kept", [("t.yaml", yaml(basic))]).with_bundles(),
        case(
            "opshelf render t.yaml",
            "fast-v2.0",
            [("t.yaml", yaml(semver))],
        )
        .with_bundles(),
        case(
            "opshelf render m",
            "a.v1.0.0",
            [
                ("m/package.yaml", yaml(manifest)),
                ("m/1/csv.yaml", yaml(release("1.0.0"))),
            ],
        ),
        case(
            "opshelf render map.yaml",
            "a.v1.0.0",
            [("map.yaml", yaml(map.clone()))],
        ),
        case(
            "opshelf render map.json",
            "a.v1.0.0",
            [("map.json", Text::Json(vec![map]))],
        ),
        case(
            "opshelf render v",
            "a.v1.0.0",
            [
                ("v/clusterServiceVersions", yaml(csvs)),
                ("v/packages", yaml(packages)),
                ("v/customResourceDefinitions", yaml(json!([]))),
            ],
        ),
        case(
            "opshelf resolve c --state s",
            "a.v2.0.0",
            [catalog(), ("s", Text::Yaml(state.clone()))],
        ),
        case(
            "opshelf resolve c --state s",
            "a.v2.0.0",
            [catalog(), ("s", Text::Json(state))],
        ),
        case(
            "opshelf filter c --imageset i --to out",
            "2 bundles",
            [catalog(), ("i", yaml(imageset))],
        ),
    ]
}

/// The settings for registries and clusters, and the files of TLS.
fn remote(tls_server: &Server) -> Vec<Case> {
    let locked = with_password().address;
    let secure = Mock::start_tls(holding(Image::of("a"))).address;
    let mirror = Mock::start(holding(Image::of("a"))).address;
    let empty = Mock::start(|_| Reply::new(404, "")).address;
    let cluster = Mock::start(|_| Reply::new(200, configmap("a").to_string())).address;
    let parsed = |text: &[u8]| serde_json::from_slice::<Value>(text).unwrap();
    let kubeconfig = parsed(
        &std::fs::read(User::new().uses_cluster(cluster).home.join(".kube/config")).unwrap(),
    );
    let logins = Text::Json(vec![parsed(login(&locked.to_string(), SECRET).as_bytes())]);
    let mirrors =
        format!("[[registry]]\nlocation = '{empty}'\n[[registry.mirror]]\nlocation = '{mirror}'");
    let certificate = Text::Pem(IDENTITY.cert.pem());
    let key = Text::Pem(IDENTITY.signing_key.serialize_pem());
    let probe = format!(
        "grpc_health_probe -addr={} -connect-timeout=1m -rpc-timeout=1m -tls -tls-ca-cert=crt -tls-client-cert=crt -tls-client-key=key",
        tls_server.address
    );
    vec![
        case(
            &format!("opshelf render --use-http {locked}/c:v1"),
            "a.v1.0.0",
            [(".docker/config.json", logins)],
        ),
        case(
            &format!("opshelf render --use-http {empty}/c:v1"),
            "a.v1.0.0",
            [(".config/containers/registries.conf", Text::Lines(mirrors))],
        ),
        case(
            &format!("opshelf render {secure}/c:v1 --registry-ca crt"),
            "a.v1.0.0",
            [("crt", certificate.clone())],
        ),
        case(
            "opshelf render configmap://olm/catalog",
            "a-b",
            [(".kube/config", yaml(kubeconfig.clone()))],
        ),
        case(
            "opshelf render configmap://olm/catalog --kubeconfig k",
            "a-b",
            [("k", Text::Json(vec![kubeconfig]))],
        ),
        case(&probe, "SERVING", [("crt", certificate), ("key", key)]),
    ]
}

/// A server that asks for certificates, with its own files saved in this way.
fn tls_server(user: &User, saved: Saved) -> Server {
    user.home
        .write("crt", saved.text(&Text::Pem(IDENTITY.cert.pem())))
        .write_json("c/a.json", &package("a", "1.0.0"));
    user.home.write(
        "key",
        saved.text(&Text::Pem(IDENTITY.signing_key.serialize_pem())),
    );
    Server::spawn(&mut user.upstream(
        "opshelf serve c --host 127.0.0.1 -p 0 --tls-cert=crt --tls-key=key --tls-client-ca=crt",
    ))
}

#[test]
fn a_mark_other_line_ends_no_last_one_or_another_indent_change_nothing() {
    let user = User::new();
    let server = tls_server(&user, ODD[4]);
    for case in local().into_iter().chain(remote(&server)) {
        let clean = case.result(CLEAN);
        assert!(clean.contains(case.words), "`{}` gives {clean}", case.line);
        ODD.iter().for_each(|&saved| {
            assert_eq!(case.result(saved), clean, "`{}` with {saved:?}", case.line)
        });
    }
}

#[test]
fn nor_do_they_in_the_index_of_an_oci_layout() {
    let folder = layout(&[("v1", &Image::of("a"))]);
    let index = Text::Json(vec![
        serde_json::from_slice(&std::fs::read(folder.join("index.json")).unwrap()).unwrap(),
    ]);
    for saved in ODD {
        assert_eq!(
            User::new().packages(&[folder.write("index.json", saved.text(&index)).arg()]),
            "a"
        );
    }
}
