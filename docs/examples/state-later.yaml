# The cluster of state.yaml, after its upgrades and its switch of channel.
apiVersion: v1
kind: List
items:
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {namespace: shop, name: topics}
  spec: {name: topics, channel: stable, source: example, sourceNamespace: openshift-marketplace}
  status: {installedCSV: topics.v0.2.0}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {namespace: shop, name: topics.v0.2.0}
  spec: {version: 0.2.0}
  status: {phase: Succeeded}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {namespace: shop, name: broker}
  spec: {name: broker, channel: stable, source: example, sourceNamespace: openshift-marketplace}
  status: {installedCSV: broker.v2.0.0}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {namespace: shop, name: broker.v2.0.0}
  spec: {version: 2.0.0}
  status: {phase: Succeeded}
