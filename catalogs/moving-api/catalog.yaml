schema: olm.package
name: platform
defaultChannel: stable
---
schema: olm.channel
package: platform
name: stable
entries:
  - name: platform.v1.0.0
  - name: platform.v2.0.0
    replaces: platform.v1.0.0
---
schema: olm.bundle
package: platform
name: platform.v1.0.0
image: registry.example.com/platform-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: platform, version: 1.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Backup}}
  - {type: olm.csv.metadata, value: {displayName: Platform}}
---
schema: olm.bundle
package: platform
name: platform.v2.0.0
image: registry.example.com/platform-bundle:v2.0.0
properties:
  - {type: olm.package, value: {packageName: platform, version: 2.0.0}}
  - {type: olm.csv.metadata, value: {displayName: Platform}}
---
schema: olm.package
name: archiver
defaultChannel: stable
---
schema: olm.channel
package: archiver
name: stable
entries:
  - name: archiver.v1.0.0
---
schema: olm.channel
package: archiver
name: fast
entries:
  - name: archiver.v1.0.0
  - name: archiver.v2.0.0
    replaces: archiver.v1.0.0
---
schema: olm.bundle
package: archiver
name: archiver.v1.0.0
image: registry.example.com/archiver-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: archiver, version: 1.0.0}}
  - {type: olm.gvk.required, value: {group: example.com, version: v1, kind: Backup}}
  - {type: olm.csv.metadata, value: {displayName: Archiver}}
---
schema: olm.bundle
package: archiver
name: archiver.v2.0.0
image: registry.example.com/archiver-bundle:v2.0.0
properties:
  - {type: olm.package, value: {packageName: archiver, version: 2.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Backup}}
  - {type: olm.csv.metadata, value: {displayName: Archiver}}
