schema: olm.package
name: certs
defaultChannel: stable
---
schema: olm.channel
package: certs
name: stable
entries:
  - name: certs.v1.0.0
  - name: certs.v2.0.0
    replaces: certs.v1.0.0
  - name: certs.v3.0.0
    replaces: certs.v2.0.0
---
schema: olm.bundle
package: certs
name: certs.v1.0.0
image: registry.example.com/certs-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: certs, version: 1.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Certificate}}
  - {type: olm.csv.metadata, value: {displayName: Certs}}
---
schema: olm.bundle
package: certs
name: certs.v2.0.0
image: registry.example.com/certs-bundle:v2.0.0
properties:
  - {type: olm.package, value: {packageName: certs, version: 2.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Certificate}}
  - {type: olm.csv.metadata, value: {displayName: Certs}}
---
schema: olm.bundle
package: certs
name: certs.v3.0.0
image: registry.example.com/certs-bundle:v3.0.0
properties:
  - {type: olm.package, value: {packageName: certs, version: 3.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Certificate}}
  - {type: olm.csv.metadata, value: {displayName: Certs}}
---
schema: olm.package
name: gateway
defaultChannel: stable
---
schema: olm.channel
package: gateway
name: stable
entries:
  - name: gateway.v1.0.0
---
schema: olm.bundle
package: gateway
name: gateway.v1.0.0
image: registry.example.com/gateway-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: gateway, version: 1.0.0}}
  - {type: olm.gvk.required, value: {group: example.com, version: v1, kind: Certificate}}
  - {type: olm.csv.metadata, value: {displayName: Gateway}}
---
schema: olm.package
name: mesh
defaultChannel: stable
---
schema: olm.channel
package: mesh
name: stable
entries:
  - name: mesh.v1.0.0
---
schema: olm.bundle
package: mesh
name: mesh.v1.0.0
image: registry.example.com/mesh-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: mesh, version: 1.0.0}}
  - {type: olm.package.required, value: {packageName: certs, versionRange: "<3.0.0"}}
  - {type: olm.csv.metadata, value: {displayName: Mesh}}
---
schema: olm.package
name: metrics
defaultChannel: stable
---
schema: olm.channel
package: metrics
name: stable
entries:
  - name: metrics.v1.0.0
---
schema: olm.bundle
package: metrics
name: metrics.v1.0.0
image: registry.example.com/metrics-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: metrics, version: 1.0.0}}
  - {type: olm.csv.metadata, value: {displayName: Metrics}}
---
schema: olm.package
name: tracing
defaultChannel: stable
---
schema: olm.channel
package: tracing
name: stable
entries:
  - name: tracing.v1.0.0
---
schema: olm.bundle
package: tracing
name: tracing.v1.0.0
image: registry.example.com/tracing-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: tracing, version: 1.0.0}}
  - {type: olm.gvk.required, value: {group: example.com, version: v1, kind: Bucket}}
  - {type: olm.csv.metadata, value: {displayName: Tracing}}
