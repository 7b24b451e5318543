schema: olm.package
name: ledger
defaultChannel: stable
---
schema: olm.channel
package: ledger
name: stable
entries:
  - name: ledger.v1.0.0
  - name: ledger.v2.0.0
    replaces: ledger.v1.0.0
  - name: ledger.v3.0.0
    replaces: ledger.v2.0.0
---
schema: olm.bundle
package: ledger
name: ledger.v1.0.0
image: registry.example.com/ledger-bundle:v1.0.0
properties:
  - {type: olm.package, value: {packageName: ledger, version: 1.0.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
---
schema: olm.bundle
package: ledger
name: ledger.v2.0.0
image: registry.example.com/ledger-bundle:v2.0.0
properties:
  - {type: olm.package, value: {packageName: ledger, version: 2.0.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
---
schema: olm.bundle
package: ledger
name: ledger.v3.0.0
image: registry.example.com/ledger-bundle:v3.0.0
properties:
  - {type: olm.package, value: {packageName: ledger, version: 3.0.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
---
schema: olm.package
name: till
defaultChannel: stable
---
schema: olm.channel
package: till
name: stable
entries:
  - name: till.v0.4.0
---
schema: olm.bundle
package: till
name: till.v0.4.0
image: registry.example.com/till-bundle:v0.4.0
properties:
  - {type: olm.package, value: {packageName: till, version: 0.4.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: OwnNamespace, supported: true}]}}
