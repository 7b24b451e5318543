---
schema: olm.package
name: broker
defaultChannel: stable
---
schema: olm.channel
package: broker
name: stable
entries:
- name: broker.v2.0.0
  replaces: broker.v1.2.0
  skipRange: '>=1.1.0 <2.0.0'
- name: broker.v2.1.0
  replaces: broker.v2.0.0
---
schema: olm.bundle
package: broker
name: broker.v2.0.0
image: registry.example.com/broker@sha256:e39579a6acba5a5765eedd0016f551d579bdd660a519b2eb18c97de15c0b18b8
properties:
- {type: olm.package, value: {packageName: broker, version: 2.0.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Message Broker, description: Runs a clustered message broker}}
---
schema: olm.bundle
package: broker
name: broker.v2.1.0
image: registry.example.com/broker@sha256:cbe6498652f2956432c3fddeea81a877209a70dc4711af59ab27301d01693a01
properties:
- {type: olm.package, value: {packageName: broker, version: 2.1.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Message Broker, description: Runs a clustered message broker}}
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
---
schema: olm.package
name: vault
defaultChannel: stable
---
schema: olm.channel
package: vault
name: stable
entries:
- name: vault.v3.2.0
  replaces: vault.v3.1.0
- name: vault.v3.3.0
  replaces: vault.v3.2.0
---
schema: olm.bundle
package: vault
name: vault.v3.2.0
image: registry.example.com/vault@sha256:98a38012c341003de643d36e29a4d4e0c5ee2abe27a22e62282c20fa27f3c2a5
properties:
- {type: olm.package, value: {packageName: vault, version: 3.2.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Vault}}
- {type: olm.csv.metadata, value: {displayName: Key Vault, description: Stores and rotates keys}}
---
schema: olm.bundle
package: vault
name: vault.v3.3.0
image: registry.example.com/vault@sha256:2a9a6b1f8159913dc837bf6333fb78cb6f2a272e0e5a7b5fe4cfacd0dad7f66f
properties:
- {type: olm.package, value: {packageName: vault, version: 3.3.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Vault}}
- {type: olm.csv.metadata, value: {displayName: Key Vault, description: Stores and rotates keys}}
