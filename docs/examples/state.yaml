# A cluster that runs two operators, cut down to the fields that matter here.
apiVersion: v1
kind: List
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {namespace: shop, name: topics}
  spec: {name: topics, channel: stable, source: example, sourceNamespace: openshift-marketplace}
  status: {installedCSV: topics.v0.1.0}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {namespace: shop, name: topics.v0.1.0}
  spec: {version: 0.1.0}
  status: {phase: Succeeded}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {namespace: shop, name: broker}
  spec: {name: broker, channel: stable-1, source: example, sourceNamespace: openshift-marketplace}
  status: {installedCSV: broker.v1.0.0}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {namespace: shop, name: broker.v1.0.0}
  spec: {version: 1.0.0}
  status: {phase: Succeeded}
