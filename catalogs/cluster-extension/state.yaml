apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata: {name: main}
spec:
  source: {type: Image, image: {ref: "registry.example.com/catalog:latest"}}
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {name: ledger}
spec:
  namespace: billing
  source:
    sourceType: Catalog
    catalog: {packageName: ledger, channels: [stable], version: 3.0.0}
status:
  install:
    bundle: {name: ledger.v1.0.0, version: 1.0.0}
  conditions:
    - {type: Installed, status: "True", reason: Succeeded}
    - type: Progressing
      status: "True"
      reason: Retrying
      message: >-
        error upgrading from currently installed version "1.0.0":
        no bundles found for package "ledger" matching version "3.0.0" in channels [stable]
