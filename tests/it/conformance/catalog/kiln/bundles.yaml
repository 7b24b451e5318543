# With neither manifests nor olm.csv.metadata, a bundle has no CSV.
schema: olm.bundle
package: kiln
name: kiln.v1.0.0
image: registry.example.com/kiln:v1.0.0
properties:
  - {type: olm.package, value: {packageName: kiln, version: 1.0.0}}
  - {type: olm.gvk, value: {group: kiln.example.com, version: v1, kind: Kiln}}
  - {type: olm.gvk, value: {group: kiln.example.com, version: v1alpha1, kind: Firing}}
---
# The smallest CSV that can be made. It takes its description and icon from the package.
schema: olm.bundle
package: kiln
name: kiln.v1.1.0
image: registry.example.com/kiln:v1.1.0
properties:
  - {type: olm.package, value: {packageName: kiln, version: 1.1.0}}
  - {type: olm.gvk, value: {group: kiln.example.com, version: v1, kind: Kiln}}
  - {type: olm.gvk, value: {group: kiln.example.com, version: v1, kind: Shard}}
  - {type: olm.csv.metadata, value: {}}
---
# Every kind of requirement. Only the first three become dependencies.
schema: olm.bundle
package: kiln
name: kiln.v1.1.1
image: registry.example.com/kiln:v1.1.1
properties:
  - {type: olm.package, value: {packageName: kiln, version: 1.1.1}}
  - {type: olm.gvk, value: {group: kiln.example.com, version: v1, kind: Kiln}}
  - {type: olm.gvk, value: {group: kiln.example.com, version: v1, kind: Kiln}}
  - type: olm.package.required
    value: {packageName: loom, versionRange: ">=0.1.0 <1.0.0", note: left out of the dependency}
  - type: olm.gvk.required
    value: {kind: Loom, version: v1, group: loom.example.com, note: kept in the dependency}
  - type: olm.package.required
    value: {packageName: absent, versionRange: not a range}
  - type: olm.constraint
    value:
      failureMessage: needs a pen & ink
      any:
        constraints:
          - package: {packageName: quill, versionRange: ">=1.0.0"}
          - gvk: {group: quill.example.com, version: v1, kind: Quill}
          - cel: {rule: 'properties.exists(p, p.type == "ink" && p.value > 1)'}
          - not:
              constraints:
                - package: {packageName: anvil, versionRange: "<1.0.0"}
  - {type: olm.label, value: {label: hot}}
  - {type: olm.label.required, value: {label: woven}}
  - {type: olm.deprecated, value: {}}
  - {type: olm.maxOpenShiftVersion, value: 4.10}
---
# Every key of olm.csv.metadata, with unknown keys and missing ones at each depth.
schema: olm.bundle
package: kiln
name: kiln.v1.2.0
image: registry.example.com/kiln:v1.2.0
properties:
  - {type: olm.package, value: {packageName: kiln, version: 1.2.0}}
  - {type: olm.gvk, value: {group: kiln.example.com, version: v1, kind: Kiln}}
  - {type: olm.gvk, value: {group: shared.example.com, version: v1, kind: Fuel}}
  - type: olm.csv.metadata
    value:
      unknown: dropped
      provider: {name: Pots & Co, url: "https://example.com/?a=1&b=2", unknown: dropped}
      annotations: {z: last, Capital: first, alm-examples: '[{"kind": "Kiln"}]'}
      labels: {operatorframework.io/arch.amd64: supported}
      displayName: Kiln <1200 °C>
      description: "Its own description,\nwith a line separator: \u2028"
      keywords: [pots, clay, pots]
      maturity: stable
      minKubeVersion: 1.27.0
      maintainers: [{name: A Potter, email: potter@example.com}, {}]
      links: [{url: "https://example.com/kiln"}]
      installModes: [{type: AllNamespaces, supported: true}, {type: OwnNamespace}]
      nativeAPIs: [{version: v1, kind: ConfigMap}]
      crdDescriptions:
        owned:
          - name: kilns.kiln.example.com
            version: v1
            kind: Kiln
            displayName: Kiln
            description: One kiln.
            resources: [{kind: Pod, version: v1}]
            specDescriptors:
              - {path: heat, displayName: Heat, x-descriptors: ["urn:number"], value: {z: 1.0, a: "<"}}
              - {path: door, value: null}
            statusDescriptors: [{path: phase, description: Where it is.}]
            actionDescriptors: [{}]
        required: [{name: looms.loom.example.com}]
      apiServiceDefinitions:
        owned:
          - {group: shared.example.com, version: v1, kind: Fuel, deploymentName: fuel, containerPort: 8443}
        required: [{name: air, containerPort: 0}]
relatedImages:
  - {name: worker, image: "registry.example.com/worker:v2"}
  - {image: "registry.example.com/kiln:v1.2.0"}
---
# The head of a channel that is not the default. It drops the API Kiln v1.
schema: olm.bundle
package: kiln
name: kiln.v2.0.0-rc.1
image: registry.example.com/kiln:v2.0.0-rc.1
properties:
  - {type: olm.package, value: {packageName: kiln, version: 2.0.0-rc.1}}
  - {type: olm.gvk, value: {group: kiln.example.com, version: v2, kind: Kiln}}
  - {type: olm.csv.metadata, value: {displayName: Kiln}}
