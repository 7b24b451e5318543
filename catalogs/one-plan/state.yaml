# Three new Subscriptions, one of which wants approval.
apiVersion: v1
kind: List
items:
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: gateway, namespace: operators}
    spec:
      name: gateway
      channel: stable
      source: examples
      sourceNamespace: olm
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: mesh, namespace: operators}
    spec:
      name: mesh
      channel: stable
      source: examples
      sourceNamespace: olm
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: metrics, namespace: operators}
    spec:
      name: metrics
      channel: stable
      source: examples
      sourceNamespace: olm
      installPlanApproval: Manual
  - apiVersion: operators.coreos.com/v1
    kind: OperatorGroup
    metadata: {name: operators, namespace: operators}
