schema: olm.package
name: vault
defaultChannel: alpha
---
schema: olm.channel
package: vault
name: alpha
entries:
  - name: vault.v1.0.0
  - name: vault.v1.1.0
    replaces: vault.v1.0.0
---
schema: olm.channel
package: vault
name: stable
entries:
  - name: vault.v2.0.0
    replaces: vault.v1.1.0
---
schema: olm.bundle
package: vault
name: vault.v1.0.0
image: registry.example.com/vault-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: vault, version: 1.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1alpha1, kind: Vault}}
  # The ClusterServiceVersion.
  - type: olm.bundle.object
    value:
      data: eyJhcGlWZXJzaW9uIjoib3BlcmF0b3JzLmNvcmVvcy5jb20vdjFhbHBoYTEiLCJraW5kIjoiQ2x1c3RlclNlcnZpY2VWZXJzaW9uIiwibWV0YWRhdGEiOnsibmFtZSI6InZhdWx0LnYxLjAuMCJ9LCJzcGVjIjp7ImRpc3BsYXlOYW1lIjoiVmF1bHQiLCJ2ZXJzaW9uIjoiMS4wLjAiLCJjdXN0b21yZXNvdXJjZWRlZmluaXRpb25zIjp7Im93bmVkIjpbeyJuYW1lIjoidmF1bHRzLmV4YW1wbGUuY29tIiwidmVyc2lvbiI6InYxYWxwaGExIiwia2luZCI6IlZhdWx0In1dfSwiaW5zdGFsbE1vZGVzIjpbeyJ0eXBlIjoiQWxsTmFtZXNwYWNlcyIsInN1cHBvcnRlZCI6dHJ1ZX1dfX0=
  # The CRD, which serves v1alpha1, and stores v1alpha1.
  - type: olm.bundle.object
    value:
      data: eyJhcGlWZXJzaW9uIjoiYXBpZXh0ZW5zaW9ucy5rOHMuaW8vdjEiLCJraW5kIjoiQ3VzdG9tUmVzb3VyY2VEZWZpbml0aW9uIiwibWV0YWRhdGEiOnsibmFtZSI6InZhdWx0cy5leGFtcGxlLmNvbSJ9LCJzcGVjIjp7Imdyb3VwIjoiZXhhbXBsZS5jb20iLCJzY29wZSI6Ik5hbWVzcGFjZWQiLCJuYW1lcyI6eyJraW5kIjoiVmF1bHQiLCJwbHVyYWwiOiJ2YXVsdHMifSwidmVyc2lvbnMiOlt7Im5hbWUiOiJ2MWFscGhhMSIsInNlcnZlZCI6dHJ1ZSwic3RvcmFnZSI6dHJ1ZSwic2NoZW1hIjp7Im9wZW5BUElWM1NjaGVtYSI6eyJ0eXBlIjoib2JqZWN0In19fV19fQ==
---
schema: olm.bundle
package: vault
name: vault.v1.1.0
image: registry.example.com/vault-bundle:v1.1.0
properties:
  - {type: olm.package, value: {packageName: vault, version: 1.1.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1alpha1, kind: Vault}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Vault}}
  # The ClusterServiceVersion.
  - type: olm.bundle.object
    value:
      data: eyJhcGlWZXJzaW9uIjoib3BlcmF0b3JzLmNvcmVvcy5jb20vdjFhbHBoYTEiLCJraW5kIjoiQ2x1c3RlclNlcnZpY2VWZXJzaW9uIiwibWV0YWRhdGEiOnsibmFtZSI6InZhdWx0LnYxLjEuMCJ9LCJzcGVjIjp7ImRpc3BsYXlOYW1lIjoiVmF1bHQiLCJ2ZXJzaW9uIjoiMS4xLjAiLCJjdXN0b21yZXNvdXJjZWRlZmluaXRpb25zIjp7Im93bmVkIjpbeyJuYW1lIjoidmF1bHRzLmV4YW1wbGUuY29tIiwidmVyc2lvbiI6InYxYWxwaGExIiwia2luZCI6IlZhdWx0In0seyJuYW1lIjoidmF1bHRzLmV4YW1wbGUuY29tIiwidmVyc2lvbiI6InYxIiwia2luZCI6IlZhdWx0In1dfSwiaW5zdGFsbE1vZGVzIjpbeyJ0eXBlIjoiQWxsTmFtZXNwYWNlcyIsInN1cHBvcnRlZCI6dHJ1ZX1dfX0=
  # The CRD, which serves v1alpha1 and v1, and stores v1.
  - type: olm.bundle.object
    value:
      data: eyJhcGlWZXJzaW9uIjoiYXBpZXh0ZW5zaW9ucy5rOHMuaW8vdjEiLCJraW5kIjoiQ3VzdG9tUmVzb3VyY2VEZWZpbml0aW9uIiwibWV0YWRhdGEiOnsibmFtZSI6InZhdWx0cy5leGFtcGxlLmNvbSJ9LCJzcGVjIjp7Imdyb3VwIjoiZXhhbXBsZS5jb20iLCJzY29wZSI6Ik5hbWVzcGFjZWQiLCJuYW1lcyI6eyJraW5kIjoiVmF1bHQiLCJwbHVyYWwiOiJ2YXVsdHMifSwidmVyc2lvbnMiOlt7Im5hbWUiOiJ2MWFscGhhMSIsInNlcnZlZCI6dHJ1ZSwic3RvcmFnZSI6ZmFsc2UsInNjaGVtYSI6eyJvcGVuQVBJVjNTY2hlbWEiOnsidHlwZSI6Im9iamVjdCJ9fX0seyJuYW1lIjoidjEiLCJzZXJ2ZWQiOnRydWUsInN0b3JhZ2UiOnRydWUsInNjaGVtYSI6eyJvcGVuQVBJVjNTY2hlbWEiOnsidHlwZSI6Im9iamVjdCJ9fX1dfX0=
---
schema: olm.bundle
package: vault
name: vault.v2.0.0
image: registry.example.com/vault-bundle:v2.0.0
properties:
  - {type: olm.package, value: {packageName: vault, version: 2.0.0}}
  - {type: olm.gvk, value: {group: example.com, version: v1, kind: Vault}}
  # The ClusterServiceVersion.
  - type: olm.bundle.object
    value:
      data: eyJhcGlWZXJzaW9uIjoib3BlcmF0b3JzLmNvcmVvcy5jb20vdjFhbHBoYTEiLCJraW5kIjoiQ2x1c3RlclNlcnZpY2VWZXJzaW9uIiwibWV0YWRhdGEiOnsibmFtZSI6InZhdWx0LnYyLjAuMCJ9LCJzcGVjIjp7ImRpc3BsYXlOYW1lIjoiVmF1bHQiLCJ2ZXJzaW9uIjoiMi4wLjAiLCJjdXN0b21yZXNvdXJjZWRlZmluaXRpb25zIjp7Im93bmVkIjpbeyJuYW1lIjoidmF1bHRzLmV4YW1wbGUuY29tIiwidmVyc2lvbiI6InYxIiwia2luZCI6IlZhdWx0In1dfSwiaW5zdGFsbE1vZGVzIjpbeyJ0eXBlIjoiQWxsTmFtZXNwYWNlcyIsInN1cHBvcnRlZCI6dHJ1ZX1dfX0=
  # The CRD, which serves v1, and stores v1.
  - type: olm.bundle.object
    value:
      data: eyJhcGlWZXJzaW9uIjoiYXBpZXh0ZW5zaW9ucy5rOHMuaW8vdjEiLCJraW5kIjoiQ3VzdG9tUmVzb3VyY2VEZWZpbml0aW9uIiwibWV0YWRhdGEiOnsibmFtZSI6InZhdWx0cy5leGFtcGxlLmNvbSJ9LCJzcGVjIjp7Imdyb3VwIjoiZXhhbXBsZS5jb20iLCJzY29wZSI6Ik5hbWVzcGFjZWQiLCJuYW1lcyI6eyJraW5kIjoiVmF1bHQiLCJwbHVyYWwiOiJ2YXVsdHMifSwidmVyc2lvbnMiOlt7Im5hbWUiOiJ2MSIsInNlcnZlZCI6dHJ1ZSwic3RvcmFnZSI6dHJ1ZSwic2NoZW1hIjp7Im9wZW5BUElWM1NjaGVtYSI6eyJ0eXBlIjoib2JqZWN0In19fV19fQ==
