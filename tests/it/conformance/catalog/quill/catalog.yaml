# How YAML and JSON values are read, and written again as the text of a property.
Schema: olm.package
NAME: quill
defaultchannel: ink/blue é
---
schema: olm.channel
package: quill
name: ink/blue é
entries:
  - {NAME: from-yaml}
  - {name: from-json, Replaces: from-yaml, skips: null}
  - {name: quill-v1.0.0-2, replaces: from-json}
---
schema: olm.bundle
package: quill
name: from-yaml
image: quill
properties:
  - {type: olm.package, value: {PackageName: quill, VERSION: 1.0.0+1}}
  - {type: olm.gvk, value: {Group: quill.example.com, Version: v1, KIND: Quill}}
  - {type: booleans, value: [y, Yes, ON, n, "no", off, yEs]}
  - {type: nulls, value: [~, null, NULL, "null"]}
  - {type: numbers, value: [010, 0o10, 0x1F, 0b11, +1, 1_000, 08, 1e3, 1., .5, 4.10]}
  - {type: strings, value: [2001-01-02, 2001-01-02T03:04:05Z, "1:30", 1.2.3, =, 1e999]}
  - {type: tags, value: [!!str 1, !!int "2", !!float 3, !!binary aW5r, !unknown 4]}
  - {type: keys, value: {1: a, 010: b, yes: c, n: d, 1.10: e, twice: first, twice: last}}
  - {type: anchor, value: &nib {width: 1, metal: steel}}
  - {type: merge, value: {width: overridden, <<: *nib, metal: gold}}
  - type: blocks
    value:
      - |
        kept
        lines
      - >-
        folded
        lines
      - 'it''s'
---
# A release is part of the name, and not of the version that is served.
schema: olm.bundle
package: quill
name: quill-v1.0.0-2
image: localhost:5000/quill:1.0.0-2
properties:
  - {type: olm.package, value: {packageName: quill, version: 1.0.0, release: "2"}}
  - {type: olm.gvk, value: {group: "", version: v1, kind: Inkwell}}
  - {type: olm.csv.metadata, value: {DISPLAYNAME: Quill, keywords: [null], links: []}}
