# ledger 1.0.0 is installed.
apiVersion: v1
kind: List
items:
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: ledger, namespace: operators}
    spec:
      name: ledger
      channel: stable
      source: examples
      sourceNamespace: olm
    status: {installedCSV: ledger.v1.0.0, currentCSV: ledger.v1.0.0}
  - apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata:
      name: ledger.v1.0.0
      namespace: operators
      annotations:
        operatorframework.io/properties: |
          {"properties": [{"type": "olm.package", "value": {"packageName": "ledger", "version": "1.0.0"}}]}
    spec: {version: 1.0.0}
    status: {phase: Succeeded}
  - apiVersion: operators.coreos.com/v1
    kind: OperatorGroup
    metadata: {name: operators, namespace: operators}
