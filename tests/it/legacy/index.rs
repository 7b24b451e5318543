use rusqlite::Connection;

use super::*;

const WIDGET: &str = r#"{"group":"example.com","kind":"Widget","version":"v1"}"#;
const GADGET: &str = r#"{"group":"example.com","kind":"Gadget","version":"v1"}"#;

/// One catalog in the layout of a schema version: 3.0.0 replaces 1.0.0, and skips 2.0.0 and a bundle that is gone.
fn database(folder: &Folder, version: u32) -> (Connection, String) {
    let path = folder.join(&format!("v{version}.db")).display().to_string();
    let connection = Connection::open(&path).unwrap();
    let sql = |since: u32, until: u32, sql: &str| {
        if (since..until).contains(&version) {
            connection.execute_batch(sql).unwrap();
        }
    };
    sql(0, 99, "
        PRAGMA synchronous = OFF;
        CREATE TABLE operatorbundle (name TEXT PRIMARY KEY, csv TEXT, bundle TEXT);
        CREATE TABLE package (name TEXT PRIMARY KEY, default_channel TEXT);
        CREATE TABLE channel (name TEXT, package_name TEXT, head_operatorbundle_name TEXT);
        CREATE TABLE channel_entry (entry_id INTEGER PRIMARY KEY, channel_name TEXT, package_name TEXT,
                                    operatorbundle_name TEXT, replaces INTEGER, depth INTEGER);
        INSERT INTO package VALUES ('a', 'stable');
        INSERT INTO channel VALUES ('stable', 'a', 'a.v3.0.0');
        INSERT INTO channel_entry SELECT column1, 'stable', 'a', 'a.v' || column2, column3, column4 FROM (VALUES
            (1, '3.0.0', 6, 0), (2, '2.0.0', NULL, 1), (3, '3.0.0', 2, 1), (4, '2.1.0', NULL, 2), (5, '3.0.0', 4, 2), (6, '1.0.0', NULL, 3))");
    let mut head = owning(csv("a", "3.0.0 skipRange <3.0.0"));
    head["spec"]["customresourcedefinitions"]["required"] =
        json!([{"name": "gadgets.example.com", "version": "v1", "kind": "Gadget"}]);
    head["spec"]["icon"] = json!([{"base64data": "aWNv bg==", "mediatype": "image/png"}]);
    for csv in [csv("a", "1.0.0"), csv("a", "2.0.0"), head] {
        let row = (
            csv["metadata"]["name"].as_str(),
            format!("{csv}\n").into_bytes(),
            format!("{}\n{csv}\n", crd()).into_bytes(),
        );
        connection
            .execute("INSERT INTO operatorbundle VALUES (?, ?, ?)", row)
            .unwrap();
    }
    sql(
        1,
        99,
        "CREATE TABLE related_image (image TEXT, operatorbundle_name TEXT)",
    );
    sql(2, 99, "ALTER TABLE operatorbundle ADD bundlepath TEXT");
    // As opm's migration leaves it: empty columns, and a row with no name.
    sql(
        5,
        99,
        "ALTER TABLE operatorbundle ADD skiprange TEXT; ALTER TABLE operatorbundle ADD version TEXT;
                INSERT INTO operatorbundle (version) VALUES ('3.0.0')",
    );
    sql(
        7,
        99,
        "UPDATE operatorbundle SET version = substr(name, 4), skiprange = iif(name = 'a.v3.0.0', '<3.0.0')",
    );
    for (since, table, kind) in [(0, "api_provider", "Widget"), (3, "api_requirer", "Gadget")] {
        let rows = format!(
            "CREATE TABLE {table} AS SELECT 'example.com' AS group_name, 'v1' AS version, '{kind}' AS kind"
        );
        sql(since, 6, &format!("{rows}, 1 AS channel_entry_id"));
        sql(6, 99, &format!("{rows}, 'a.v3.0.0' AS operatorbundle_name"));
    }
    for (since, table, api) in [(8, "dependencies", GADGET), (9, "properties", WIDGET)] {
        sql(since, 99, &format!("CREATE TABLE {table} (type TEXT, value TEXT, operatorbundle_name TEXT);
            INSERT INTO {table} VALUES ('olm.gvk', '{api}', 'a.v3.0.0'), ('olm.gvk', CAST('{api}' AS BLOB), 'a.v3.0.0')"));
    }
    (connection, path)
}

#[test]
fn every_schema_version_gives_the_same_catalog_and_stays_as_it_was() {
    let folder = Folder::new();
    let newest = render(&[&database(&folder, 13).1]);
    assert_eq!(newest[0]["icon"]["base64data"], "aWNvbg==");
    assert_eq!(
        newest[1],
        channel(
            "a",
            "stable",
            "1.0.0; 2.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0 skips 2.1.0 skipRange <3.0.0"
        )
    );
    assert_eq!(
        json!(values(&newest[4], "olm.gvk")).to_string(),
        format!("[{WIDGET}]")
    );
    assert_eq!(
        json!(values(&newest[4], "olm.gvk.required")).to_string(),
        format!("[{GADGET}]")
    );
    assert_eq!(
        values(&newest[4], "olm.package"),
        [json!({"packageName": "a", "version": "3.0.0"})]
    );
    for version in 0..13 {
        let path = database(&folder, version).1;
        let before = (std::fs::read(&path).unwrap(), folder.names());
        assert_eq!(render(&[&path]), newest, "version {version}");
        assert!(before == (std::fs::read(&path).unwrap(), folder.names()));
    }
}

#[test]
fn what_opm_migrate_loses_is_kept() {
    let folder = Folder::new();
    let (connection, path) = database(&folder, 13);
    connection.execute_batch(r#"
        INSERT INTO properties VALUES ('olm.deprecated', '{}', 'a.v1.0.0');
        INSERT INTO dependencies VALUES ('olm.label', '{"label":"x"}', 'a.v1.0.0'), ('olm.constraint', '{"cel":{"rule":"true"}}', 'a.v1.0.0'),
                                        ('olm.package', '{"packageName":"b","version":">1.0.0"}', 'a.v1.0.0');
        INSERT INTO related_image VALUES ('example.com/a:1', 'a.v1.0.0');
        UPDATE operatorbundle SET csv = NULL, bundle = NULL, bundlepath = 'example.com/a:1' WHERE name = 'a.v1.0.0'"#).unwrap();
    let bundle = &render(&[&path])[2];
    let expected = json!([
        {"type": "olm.constraint", "value": {"cel": {"rule": "true"}}},
        {"type": "olm.deprecated", "value": {}},
        {"type": "olm.label.required", "value": {"label": "x"}},
        {"type": "olm.package", "value": {"packageName": "a", "version": "1.0.0"}},
        {"type": "olm.package.required", "value": {"packageName": "b", "versionRange": ">1.0.0"}},
    ]);
    assert_eq!(bundle["properties"], expected);
    assert_eq!(
        (&bundle["image"], &bundle["relatedImages"][0]["image"]),
        (&json!("example.com/a:1"), &json!("example.com/a:1"))
    );
}

#[test]
fn a_database_that_cannot_be_used_says_why() {
    let folder = Folder::new();
    let (connection, path) = database(&folder, 13);
    let whole = std::fs::read(&path).unwrap();
    let validate = |name: &str, bytes: &[u8]| {
        run(&[
            "validate",
            folder.write(name, bytes).join(name).to_str().unwrap(),
        ])
    };
    validate("cut.db", &whole[..whole.len() / 2]).fails_with(&["cut.db", "damaged or truncated"]);
    validate("page.DB", b"<html>Not found</html>")
        .fails_with(&["page.DB", "not an SQLite database"]);
    validate("empty.db", b"").fails_with(&["not an SQLite database"]);
    folder.write("open.db-wal", "frames");
    validate("open.db", &whole).fails_with(&["`-wal` file", "wal_checkpoint"]);
    connection
        .execute_batch("UPDATE operatorbundle SET bundle = '{' WHERE name = 'a.v2.0.0'")
        .unwrap();
    run(&["validate", &path]).fails_with(&["`a.v2.0.0`", "not JSON", ": 1 error"]);
    connection
        .execute_batch("DROP TABLE channel_entry")
        .unwrap();
    run(&["validate", &path]).fails_with(&["lacks the tables of opm's `index.db`"]);
}
