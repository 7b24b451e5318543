# A new Subscription, pinned to an old bundle.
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
      startingCSV: ledger.v1.0.0
      installPlanApproval: Manual
  - apiVersion: operators.coreos.com/v1
    kind: OperatorGroup
    metadata: {name: operators, namespace: operators}
