-- A snapshot holds any graph, valid or not, so names are not unique and refer to each other by text.
-- `encoded` columns are protobuf fragments of an `api.Bundle`; `zstd` columns are one zstd frame each.

PRAGMA application_id = 1869640552; -- "opsh"

CREATE TABLE catalog (
    digest   TEXT NOT NULL,    -- of the names and bytes of the source files
    built_by TEXT NOT NULL,    -- the version and source fingerprint of opshelf
    warnings INTEGER NOT NULL
) STRICT;

CREATE TABLE file (
    id       INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,    -- the path below its source
    digest   TEXT NOT NULL,
    warnings INTEGER           -- from parsing it; NULL unless a reload may reuse its rows
) STRICT;

-- Every document of any schema, numbered in catalog order.
CREATE TABLE document (
    id          INTEGER PRIMARY KEY,
    file_id     INTEGER NOT NULL REFERENCES file,
    line        INTEGER NOT NULL,
    byte_offset INTEGER NOT NULL,
    byte_length INTEGER NOT NULL,
    schema      TEXT NOT NULL,
    package     TEXT NOT NULL,
    name        TEXT NOT NULL,
    is_legacy   INTEGER NOT NULL -- it was made from a legacy source, and is judged by those rules
) STRICT;
CREATE INDEX document_by_package ON document (package, schema);

-- The whole document, as canonical JSON.
CREATE TABLE document_json (
    document_id INTEGER PRIMARY KEY REFERENCES document,
    zstd        BLOB NOT NULL
) STRICT;

CREATE TABLE package (
    id              INTEGER PRIMARY KEY REFERENCES document,
    name            TEXT NOT NULL,
    default_channel TEXT NOT NULL,
    description     TEXT NOT NULL
) STRICT;
CREATE INDEX package_by_name ON package (name);

CREATE TABLE icon (
    package_id INTEGER PRIMARY KEY REFERENCES package,
    media_type TEXT NOT NULL,
    base64     TEXT NOT NULL
) STRICT;

CREATE TABLE channel (
    id      INTEGER PRIMARY KEY REFERENCES document,
    package TEXT NOT NULL,
    name    TEXT NOT NULL,
    head    TEXT               -- as a legacy source declares it; otherwise NULL unless there is exactly one
) STRICT;
CREATE INDEX channel_by_name ON channel (package, name);

-- Numbered in the order that the channel lists them.
CREATE TABLE entry (
    id         INTEGER PRIMARY KEY,
    channel_id INTEGER NOT NULL REFERENCES channel,
    name       TEXT NOT NULL,
    replaces   TEXT NOT NULL,
    skip_range TEXT NOT NULL,
    rank       INTEGER NOT NULL, -- 0 for the head, rising with the distance from it
    encoded    BLOB NOT NULL     -- the fields of the list view that depend on the channel
) STRICT;
CREATE INDEX entry_by_name ON entry (channel_id, name);

-- Position 0 is the entry's `replaces`, even when that is empty. Its `skips` follow.
CREATE TABLE edge (
    entry_id INTEGER NOT NULL REFERENCES entry,
    position INTEGER NOT NULL,
    target   TEXT NOT NULL,
    PRIMARY KEY (entry_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX edge_by_target ON edge (target);

CREATE TABLE bundle (
    id      INTEGER PRIMARY KEY REFERENCES document,
    package TEXT NOT NULL,
    name    TEXT NOT NULL,
    version TEXT NOT NULL,
    release TEXT NOT NULL,
    image   TEXT NOT NULL,
    has_csv INTEGER NOT NULL
) STRICT;
CREATE INDEX bundle_by_name ON bundle (package, name);

-- The fields that every view of the bundle has, in any channel.
CREATE TABLE bundle_body (
    bundle_id  INTEGER PRIMARY KEY REFERENCES bundle,
    encoded    BLOB NOT NULL,
    own_length INTEGER NOT NULL  -- of `encoded` without the deprecation, which comes from another document
) STRICT;

-- For a bundle with `olm.bundle.object` properties: `object` and, if one is a CSV, `csvJson`, encoded.
CREATE TABLE bundle_manifests (
    bundle_id INTEGER PRIMARY KEY REFERENCES bundle,
    has_csv   INTEGER NOT NULL,
    length    INTEGER NOT NULL,
    zstd      BLOB NOT NULL
) STRICT;

-- The CSV made from `olm.csv.metadata`, less the icon, for the bundles whose CSV OLM asks for.
CREATE TABLE bundle_csv (
    bundle_id INTEGER PRIMARY KEY REFERENCES bundle,
    icon_at   INTEGER NOT NULL,
    length    INTEGER NOT NULL,
    zstd      BLOB NOT NULL
) STRICT;

-- All but `olm.bundle.object` and `olm.csv.metadata`.
CREATE TABLE property (
    bundle_id INTEGER NOT NULL REFERENCES bundle,
    position  INTEGER NOT NULL,
    type      TEXT NOT NULL,
    value     TEXT NOT NULL,
    PRIMARY KEY (bundle_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX property_requirements ON property (bundle_id)
    WHERE type IN ('olm.gvk.required', 'olm.package.required');

CREATE TABLE related_image (
    bundle_id INTEGER NOT NULL REFERENCES bundle,
    position  INTEGER NOT NULL,
    name      TEXT NOT NULL,
    image     TEXT NOT NULL,
    PRIMARY KEY (bundle_id, position)
) STRICT, WITHOUT ROWID;

-- The APIs that some bundle provides.
CREATE TABLE api (
    id        INTEGER PRIMARY KEY,
    api_group TEXT NOT NULL,
    version   TEXT NOT NULL,
    kind      TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX api_by_name ON api (api_group, version, kind);

CREATE TABLE provider (
    api_id    INTEGER NOT NULL REFERENCES api,
    bundle_id INTEGER NOT NULL REFERENCES bundle,
    PRIMARY KEY (api_id, bundle_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE deprecation (
    document_id INTEGER NOT NULL REFERENCES document,
    position    INTEGER NOT NULL,
    package     TEXT NOT NULL,
    schema      TEXT NOT NULL,
    name        TEXT NOT NULL,
    message     TEXT NOT NULL,
    PRIMARY KEY (document_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX deprecation_by_subject ON deprecation (package, schema, name);

-- Each entry with its bundle, numbered in the order of ListBundles.
CREATE TABLE listing (
    position  INTEGER PRIMARY KEY,
    entry_id  INTEGER NOT NULL REFERENCES entry,
    bundle_id INTEGER NOT NULL REFERENCES bundle,
    is_head   INTEGER NOT NULL,
    is_inline INTEGER NOT NULL   -- the bundle has no image, so OLM installs it from the listing
) STRICT;
CREATE INDEX listing_by_bundle ON listing (bundle_id);
