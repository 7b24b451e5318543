# Three operators: one awaits approval, one has lost its channel, and one is current.
apiVersion: v1
kind: List
items:
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: quartz, namespace: billing}
    spec: {name: quartz, channel: stable, source: community, sourceNamespace: olm, installPlanApproval: Manual}
    status:
      state: UpgradePending
      installedCSV: quartz.v4.1.3
      currentCSV: quartz.v4.2.0
      installPlanRef: {name: install-7k2xq}
  - apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata: {name: quartz.v4.1.3, namespace: billing}
    spec: {version: 4.1.3}
    status: {phase: Succeeded}
  - apiVersion: operators.coreos.com/v1alpha1
    kind: InstallPlan
    metadata: {name: install-7k2xq, namespace: billing}
    spec: {approval: Manual, approved: false, clusterServiceVersionNames: [quartz.v4.2.0]}
    status: {phase: RequiresApproval}
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: nickel, namespace: ledger}
    spec: {name: nickel, channel: stable-1, source: community, sourceNamespace: olm}
    status:
      state: AtLatestKnown
      installedCSV: nickel.v3.2.0
      currentCSV: nickel.v3.2.0
      conditions:
        - type: ResolutionFailed
          status: "True"
          reason: ConstraintsNotSatisfiable
          message: >-
            constraints not satisfiable: no operators found in channel stable-1 of package nickel
            in the catalog referenced by subscription nickel, subscription nickel exists
  - apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata: {name: nickel.v3.2.0, namespace: ledger}
    spec: {version: 3.2.0}
    status: {phase: Succeeded}
  - apiVersion: operators.coreos.com/v1alpha1
    kind: Subscription
    metadata: {name: zinc, namespace: media}
    spec: {name: zinc, channel: stable, source: community, sourceNamespace: olm}
    status:
      state: AtLatestKnown
      installedCSV: zinc.v3.7.0
      currentCSV: zinc.v3.7.0
  - apiVersion: operators.coreos.com/v1alpha1
    kind: ClusterServiceVersion
    metadata: {name: zinc.v3.7.0, namespace: media}
    spec: {version: 3.7.0}
    status: {phase: Succeeded}
