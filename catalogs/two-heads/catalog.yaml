# An invalid catalog, for the README's example of `validate`: 2.4.0 lacks its `replaces`.
schema: olm.package
name: lantern
defaultChannel: stable
---
schema: olm.channel
package: lantern
name: stable
entries:
- name: lantern.v2.3.1
- name: lantern.v2.4.0
---
schema: olm.bundle
package: lantern
name: lantern.v2.3.1
image: registry.example.com/lantern:v2.3.1
properties:
- {type: olm.package, value: {packageName: lantern, version: 2.3.1}}
- {type: olm.csv.metadata, value: {displayName: Lantern}}
---
schema: olm.bundle
package: lantern
name: lantern.v2.4.0
image: registry.example.com/lantern:v2.4.0
properties:
- {type: olm.package, value: {packageName: lantern, version: 2.4.0}}
- {type: olm.csv.metadata, value: {displayName: Lantern}}
