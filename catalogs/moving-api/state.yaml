# platform owns the Backup API, and archiver uses it.
apiVersion: v1
kind: List
items:
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: platform, namespace: operators}
    spec:
      name: platform
      channel: stable
      source: examples
      sourceNamespace: olm
    status: {installedCSV: platform.v1.0.0, currentCSV: platform.v1.0.0}
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: archiver, namespace: operators}
    spec:
      name: archiver
      channel: stable
      source: examples
      sourceNamespace: olm
    status: {installedCSV: archiver.v1.0.0, currentCSV: archiver.v1.0.0}
  - apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata:
      name: platform.v1.0.0
      namespace: operators
      annotations:
        operatorframework.io/properties: |
          {"properties": [{"type": "olm.package", "value": {"packageName": "platform", "version": "1.0.0"}},
                          {"type": "olm.gvk", "value": {"group": "example.com", "version": "v1", "kind": "Backup"}}]}
    spec: {version: 1.0.0}
    status: {phase: Succeeded}
  - apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata:
      name: archiver.v1.0.0
      namespace: operators
      annotations:
        operatorframework.io/properties: |
          {"properties": [{"type": "olm.package", "value": {"packageName": "archiver", "version": "1.0.0"}},
                          {"type": "olm.gvk.required", "value": {"group": "example.com", "version": "v1", "kind": "Backup"}}]}
    spec: {version: 1.0.0}
    status: {phase: Succeeded}
  - apiVersion: operators.coreos.com/v1
    kind: OperatorGroup
    metadata: {name: operators, namespace: operators}
