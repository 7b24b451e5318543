---
schema: olm.package
name: vault
defaultChannel: stable
---
schema: olm.channel
package: vault
name: stable
entries:
- name: vault.v3.0.0
- name: vault.v3.1.0
  replaces: vault.v3.0.0
- name: vault.v3.2.0
  replaces: vault.v3.1.0
---
schema: olm.bundle
package: vault
name: vault.v3.0.0
image: registry.example.com/vault@sha256:06872e73f42f32eab7fa4b7c85ee9cdcfd84118663923094b9ad5f9f1f0ed8da
properties:
- {type: olm.package, value: {packageName: vault, version: 3.0.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Vault}}
- {type: olm.csv.metadata, value: {displayName: Key Vault, description: Stores and rotates keys}}
---
schema: olm.bundle
package: vault
name: vault.v3.1.0
image: registry.example.com/vault@sha256:3d66d88f26c8ab3bd7c2594c34d82085feed6c337e35ebbfe551bdbab30d46f4
properties:
- {type: olm.package, value: {packageName: vault, version: 3.1.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Vault}}
- {type: olm.csv.metadata, value: {displayName: Key Vault, description: Stores and rotates keys}}
---
schema: olm.bundle
package: vault
name: vault.v3.2.0
image: registry.example.com/vault@sha256:98a38012c341003de643d36e29a4d4e0c5ee2abe27a22e62282c20fa27f3c2a5
properties:
- {type: olm.package, value: {packageName: vault, version: 3.2.0}}
- {type: olm.gvk, value: {group: example.com, version: v1, kind: Vault}}
- {type: olm.csv.metadata, value: {displayName: Key Vault, description: Stores and rotates keys}}
