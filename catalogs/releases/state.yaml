# A cluster on 4.16, for the example in docs/guides/upgrade-openshift.md.
---
kind: Subscription
metadata: {namespace: shop, name: kiln}
spec: {name: kiln, channel: stable, source: main, sourceNamespace: openshift-marketplace, installPlanApproval: Manual}
status: {installedCSV: kiln.v1.0.0, currentCSV: kiln.v1.0.0}
---
kind: ClusterServiceVersion
metadata: {namespace: shop, name: kiln.v1.0.0}
spec: {version: 1.0.0}
status: {phase: Succeeded}
---
kind: Subscription
metadata: {namespace: shop, name: loom}
spec: {name: loom, channel: stable, source: main, sourceNamespace: openshift-marketplace, installPlanApproval: Manual}
status: {installedCSV: loom.v1.0.0, currentCSV: loom.v1.0.0}
---
kind: ClusterServiceVersion
metadata: {namespace: shop, name: loom.v1.0.0}
spec: {version: 1.0.0}
status: {phase: Succeeded}
---
kind: Subscription
metadata: {namespace: yard, name: wheel}
spec: {name: wheel, channel: alpha, source: main, sourceNamespace: openshift-marketplace, installPlanApproval: Manual}
status: {installedCSV: wheel.v0.1.0, currentCSV: wheel.v0.1.0}
---
kind: ClusterServiceVersion
metadata: {namespace: yard, name: wheel.v0.1.0}
spec: {version: 0.1.0}
status: {phase: Succeeded}
---
kind: OperatorGroup
metadata: {namespace: shop, name: own}
spec: {targetNamespaces: [shop]}
---
kind: OperatorGroup
metadata: {namespace: yard, name: own}
spec: {targetNamespaces: [yard]}
