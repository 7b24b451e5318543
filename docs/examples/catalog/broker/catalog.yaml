---
schema: olm.package
name: broker
defaultChannel: stable
---
schema: olm.channel
package: broker
name: stable
entries:
- name: broker.v1.0.0
  replaces: broker.v0.9.0
- name: broker.v1.1.0
  replaces: broker.v1.0.0
- name: broker.v1.1.1
  replaces: broker.v1.1.0
- name: broker.v1.2.0
  replaces: broker.v1.1.0
  skips: [broker.v1.1.1] # it lost messages
- name: broker.v2.0.0
  replaces: broker.v1.2.0
  skipRange: '>=1.1.0 <2.0.0'
---
schema: olm.channel
package: broker
name: stable-1
entries:
- name: broker.v1.0.0
  replaces: broker.v0.9.0
- name: broker.v1.1.0
  replaces: broker.v1.0.0
---
schema: olm.bundle
package: broker
name: broker.v1.0.0
image: registry.example.com/broker@sha256:5caa2206b30de49944ed570373ada19d8df85412a542b809c8161a918d5d9081
properties:
- {type: olm.package, value: {packageName: broker, version: 1.0.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Message Broker, description: Runs a clustered message broker}}
---
schema: olm.bundle
package: broker
name: broker.v1.1.0
image: registry.example.com/broker@sha256:be5cae67cbeb1464f0785b743526b7e8f651134b55faf114634ced0e58e07b7c
properties:
- {type: olm.package, value: {packageName: broker, version: 1.1.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Message Broker, description: Runs a clustered message broker}}
---
schema: olm.bundle
package: broker
name: broker.v1.1.1
image: registry.example.com/broker@sha256:cb394b4319dbcc728dcc946ca34e031606d64ae01496d36226485bf3aae2d4e4
properties:
- {type: olm.package, value: {packageName: broker, version: 1.1.1}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Message Broker, description: Runs a clustered message broker}}
---
schema: olm.bundle
package: broker
name: broker.v1.2.0
image: registry.example.com/broker@sha256:83f9ece459463138b3d7b760c3103083cef5c12e3ef64826fc81083332c49ca2
properties:
- {type: olm.package, value: {packageName: broker, version: 1.2.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Message Broker, description: Runs a clustered message broker}}
---
schema: olm.bundle
package: broker
name: broker.v2.0.0
image: registry.example.com/broker@sha256:e39579a6acba5a5765eedd0016f551d579bdd660a519b2eb18c97de15c0b18b8
properties:
- {type: olm.package, value: {packageName: broker, version: 2.0.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Broker}}
- {type: olm.csv.metadata, value: {displayName: Message Broker, description: Runs a clustered message broker}}
