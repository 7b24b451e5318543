-- Format 2 stores once what the releases of a package repeat.
--
-- This runs only on an empty database. The blobs of a format 1 snapshot cannot be converted in SQL,
-- so such a snapshot is rebuilt from its documents, into another file.
--
-- The ids of documents and entries rise in catalog order, but have gaps.
--
-- Every blob has a checksum. A `zstd` column is one zstd frame with its own. Any other blob ends in
-- four bytes that are no part of its content: the low 32 bits of its XXH3-64, big-endian.

-- A bundle's document or manifests, which those of the releases after it are compressed against.
CREATE TABLE dictionary (
    id   INTEGER PRIMARY KEY,
    zstd BLOB NOT NULL
) STRICT;

-- The document as canonical JSON, less the base64 that other tables hold: a package's icon, or all of
-- a bundle's manifests.
DROP TABLE document_json;
CREATE TABLE document_json (
    document_id   INTEGER PRIMARY KEY REFERENCES document,
    length        INTEGER NOT NULL, -- of the whole document
    elided        TEXT,          -- {"icon": [OFFSET]} or {"manifests": [OFFSET, ...]}: where it belongs
    dictionary_id INTEGER REFERENCES dictionary,
    zstd          BLOB           -- NULL if the content is the dictionary itself
) STRICT;

DROP TABLE icon;
CREATE TABLE icon (
    package_id INTEGER PRIMARY KEY REFERENCES package,
    media_type TEXT NOT NULL,
    length     INTEGER NOT NULL, -- of the image in base64
    image      BLOB NOT NULL
) STRICT;

-- The fields of a bundle that its next release usually repeats: its APIs, its dependencies, and the
-- properties that come before `olm.package`.
CREATE TABLE shared_body (
    id      INTEGER PRIMARY KEY,
    encoded BLOB NOT NULL
) STRICT;

-- The other fields that every view of the bundle has, in any channel.
DROP TABLE bundle_body;
CREATE TABLE bundle_body (
    bundle_id      INTEGER PRIMARY KEY REFERENCES bundle,
    shared_body_id INTEGER NOT NULL REFERENCES shared_body,
    encoded        BLOB NOT NULL,
    deprecation    BLOB          -- encoded too; it comes from another document
) STRICT;

-- For a bundle with `olm.bundle.object` properties: `object` and, if one is a CSV, `csvJson`, encoded.
DROP TABLE bundle_manifests;
CREATE TABLE bundle_manifests (
    bundle_id     INTEGER PRIMARY KEY REFERENCES bundle,
    has_csv       INTEGER NOT NULL,
    length        INTEGER NOT NULL,
    dictionary_id INTEGER REFERENCES dictionary,
    zstd          BLOB           -- NULL if the content is the dictionary itself
) STRICT;

-- `property` no longer has `olm.gvk` and `olm.package`, whose values are in `provider` and `bundle`.

DROP TABLE related_image;
CREATE TABLE bundle_images (
    bundle_id INTEGER PRIMARY KEY REFERENCES bundle,
    json      TEXT NOT NULL      -- the related images, as a list of [name, image]
) STRICT;

CREATE VIEW related_image (bundle_id, position, name, image) AS
SELECT bundle_id, key, json_extract(value, '$[0]'), json_extract(value, '$[1]')
FROM bundle_images, json_each(bundle_images.json);

-- The packages that are not known to pass their checks with nothing to report. A reload adds those
-- that have changed, and checks no others.
CREATE TABLE package_to_check (
    name TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;
