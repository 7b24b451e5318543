schema: olm.package
name: quartz
defaultChannel: stable
---
schema: olm.channel
package: quartz
name: stable
entries:
  - name: quartz.v4.1.3
  - name: quartz.v4.2.0
    replaces: quartz.v4.1.3
---
schema: olm.bundle
package: quartz
name: quartz.v4.1.3
image: registry.example.com/quartz-bundle:v4.1.3
properties:
  - {type: olm.package, value: {packageName: quartz, version: 4.1.3}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
---
schema: olm.bundle
package: quartz
name: quartz.v4.2.0
image: registry.example.com/quartz-bundle:v4.2.0
properties:
  - {type: olm.package, value: {packageName: quartz, version: 4.2.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
---
schema: olm.package
name: nickel
defaultChannel: stable-2
---
schema: olm.channel
package: nickel
name: stable-2
entries:
  - name: nickel.v3.2.0
  - name: nickel.v3.3.0
    replaces: nickel.v3.2.0
  - name: nickel.v4.0.0
    replaces: nickel.v3.3.0
---
schema: olm.bundle
package: nickel
name: nickel.v3.2.0
image: registry.example.com/nickel-bundle:v3.2.0
properties:
  - {type: olm.package, value: {packageName: nickel, version: 3.2.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
---
schema: olm.bundle
package: nickel
name: nickel.v3.3.0
image: registry.example.com/nickel-bundle:v3.3.0
properties:
  - {type: olm.package, value: {packageName: nickel, version: 3.3.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
---
schema: olm.bundle
package: nickel
name: nickel.v4.0.0
image: registry.example.com/nickel-bundle:v4.0.0
properties:
  - {type: olm.package, value: {packageName: nickel, version: 4.0.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
---
schema: olm.package
name: zinc
defaultChannel: stable
---
schema: olm.channel
package: zinc
name: stable
entries:
  - name: zinc.v3.7.0
---
schema: olm.bundle
package: zinc
name: zinc.v3.7.0
image: registry.example.com/zinc-bundle:v3.7.0
properties:
  - {type: olm.package, value: {packageName: zinc, version: 3.7.0}}
  - {type: olm.csv.metadata, value: {installModes: [{type: AllNamespaces, supported: true}]}}
