# It sorts first, but provides Fuel only outside its default channel. One of its bundles has the
# name of a bundle of kiln.
schema: olm.package
name: anvil
defaultChannel: stable
---
schema: olm.channel
package: anvil
name: stable
entries: [{name: kiln.v1.0.0}]
---
schema: olm.channel
package: anvil
name: fast
entries: [{name: anvil.v2.0.0, skips: [kiln.v1.0.0]}]
---
schema: olm.bundle
package: anvil
name: kiln.v1.0.0
image: registry.example.com/anvil:v1.0.0
properties:
  - {type: olm.package, value: {packageName: anvil, version: 1.0.0}}
---
schema: olm.bundle
package: anvil
name: anvil.v2.0.0
image: registry.example.com/anvil:v2.0.0
properties:
  - {type: olm.package, value: {packageName: anvil, version: 2.0.0}}
  - {type: olm.gvk, value: {group: shared.example.com, version: v1, kind: Fuel}}
