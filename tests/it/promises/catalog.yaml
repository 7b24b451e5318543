# Fills every table of a snapshot.
schema: olm.package
name: beacon
defaultChannel: stable
description: Runs beacons.
icon: {base64data: PHN2Zy8+, mediatype: image/svg+xml}
---
schema: olm.channel
package: beacon
name: stable
entries:
  - name: beacon.v1.0.0
  - name: beacon.v1.1.0
    replaces: beacon.v1.0.0
    skips: [beacon.v1.0.1]
---
schema: olm.channel
package: beacon
name: fast
entries:
  - name: beacon.v1.1.0
  - name: beacon.v2.0.0
    replaces: beacon.v1.1.0
    skipRange: ">=1.0.0 <2.0.0"
---
schema: olm.bundle
package: beacon
name: beacon.v1.0.0
image: registry.example.com/beacon/bundle:v1.0.0
properties:
  - type: olm.package
    value: {packageName: beacon, version: 1.0.0}
  - type: olm.gvk
    value: {group: beacon.example.com, version: v1, kind: Beacon}
  - type: olm.csv.metadata
    value: {displayName: Beacon, provider: {name: Example}}
relatedImages:
  - {name: operator, image: "registry.example.com/beacon/operator:v1.0.0"}
---
schema: olm.bundle
package: beacon
name: beacon.v1.1.0
image: registry.example.com/beacon/bundle:v1.1.0
properties:
  - type: olm.package
    value: {packageName: beacon, version: 1.1.0}
  - type: olm.gvk
    value: {group: beacon.example.com, version: v1, kind: Beacon}
  - type: olm.csv.metadata
    value: {displayName: Beacon, provider: {name: Example}}
relatedImages:
  - {name: operator, image: "registry.example.com/beacon/operator:v1.1.0"}
---
schema: olm.bundle
package: beacon
name: beacon.v2.0.0
image: registry.example.com/beacon/bundle:v2.0.0
properties:
  - type: olm.package
    value: {packageName: beacon, version: 2.0.0}
  - type: olm.gvk
    value: {group: beacon.example.com, version: v1, kind: Beacon}
  - type: olm.csv.metadata
    value: {displayName: Beacon, provider: {name: Example}}
relatedImages:
  - {name: operator, image: "registry.example.com/beacon/operator:v2.0.0"}
---
schema: olm.deprecations
package: beacon
entries:
  - reference: {schema: olm.bundle, name: beacon.v1.0.0}
    message: 1.0.0 gets no more fixes. Upgrade to 1.1.0.
---
schema: example.com.support
package: beacon
channels: {stable: long-term, fast: until the next release}
---
schema: olm.package
name: lighthouse
defaultChannel: stable
---
schema: olm.channel
package: lighthouse
name: stable
entries:
  - name: lighthouse.v0.1.0
---
schema: olm.bundle
package: lighthouse
name: lighthouse.v0.1.0
properties:
  - type: olm.package
    value: {packageName: lighthouse, version: 0.1.0}
  - type: olm.gvk.required
    value: {group: beacon.example.com, version: v1, kind: Beacon}
  - type: olm.bundle.object
    value:
      data: eyJraW5kIjoiQ2x1c3RlclNlcnZpY2VWZXJzaW9uIiwibWV0YWRhdGEiOnsibmFtZSI6ImxpZ2h0aG91c2UudjAuMS4wIn19
