---
schema: olm.package
name: kiln
defaultChannel: stable
---
schema: olm.channel
package: kiln
name: stable
entries:
  - {name: kiln.v3.0.0, replaces: kiln.v2.0.0}
---
schema: olm.bundle
package: kiln
name: kiln.v3.0.0
image: registry.example.com/kiln-bundle:v3.0.0
properties:
  - {type: olm.package, value: {packageName: kiln, version: 3.0.0}}
---
schema: olm.package
name: loom
defaultChannel: stable
---
schema: olm.channel
package: loom
name: stable
entries:
  - {name: loom.v1.0.0}
  - {name: loom.v1.1.0, replaces: loom.v1.0.0}
---
schema: olm.bundle
package: loom
name: loom.v1.0.0
image: registry.example.com/loom-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: loom, version: 1.0.0}}
---
schema: olm.bundle
package: loom
name: loom.v1.1.0
image: registry.example.com/loom-bundle:v1.1.0
properties:
  - {type: olm.package, value: {packageName: loom, version: 1.1.0}}
