---
schema: olm.package
name: kiln
defaultChannel: stable
---
schema: olm.channel
package: kiln
name: stable
entries:
  - {name: kiln.v1.0.0}
  - {name: kiln.v2.0.0, replaces: kiln.v1.0.0}
---
schema: olm.bundle
package: kiln
name: kiln.v1.0.0
image: registry.example.com/kiln-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: kiln, version: 1.0.0}}
---
schema: olm.bundle
package: kiln
name: kiln.v2.0.0
image: registry.example.com/kiln-bundle:v2.0.0
properties:
  - {type: olm.package, value: {packageName: kiln, version: 2.0.0}}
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
---
schema: olm.package
name: wheel
defaultChannel: alpha
---
schema: olm.channel
package: wheel
name: alpha
entries:
  - {name: wheel.v0.1.0}
---
schema: olm.bundle
package: wheel
name: wheel.v0.1.0
image: registry.example.com/wheel-bundle:v0.1.0
properties:
  - {type: olm.package, value: {packageName: wheel, version: 0.1.0}}
