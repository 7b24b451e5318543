---
schema: olm.package
name: topics
defaultChannel: stable
---
schema: olm.channel
package: topics
name: stable
entries:
- name: topics.v0.1.0
- name: topics.v0.2.0
  replaces: topics.v0.1.0
---
schema: olm.bundle
package: topics
name: topics.v0.1.0
image: registry.example.com/topics@sha256:046bb7dd704b81eb5e147b98614859af4b605849c3874c367173d9fee33be4fe
properties:
- {type: olm.package, value: {packageName: topics, version: 0.1.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Topic}}
- {type: olm.gvk.required, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Topics, description: Manages the topics of a message broker}}
relatedImages:
- {name: proxy, image: 'registry.example.com/proxy:v4'}
---
schema: olm.bundle
package: topics
name: topics.v0.2.0
image: registry.example.com/topics@sha256:c5bb156e2ee9df9b559bc3988dfe62e87104f6f07851752ab0e9c4688e61d0b4
properties:
- {type: olm.package, value: {packageName: topics, version: 0.2.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Topic}}
- {type: olm.gvk.required, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Topics, description: Manages the topics of a message broker}}
relatedImages:
- {name: proxy, image: 'registry.example.com/proxy:v4'}
