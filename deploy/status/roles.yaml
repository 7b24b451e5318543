# What `opshelf status` needs. docs/guides/troubleshoot.md shows how to bind the two roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: opshelf-status
rules:
  - apiGroups: [operators.coreos.com]
    resources:
      - subscriptions
      - clusterserviceversions
      - catalogsources
      - operatorgroups
      - installplans
      - operatorconditions
    verbs: [list]
  - apiGroups: [olm.operatorframework.io]
    resources: [clusterextensions, clustercatalogs]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions]
    verbs: [list]
---
# This reaches every port of every pod where it is bound. Bind it with a RoleBinding, and only in
# the namespaces that run catalogs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: opshelf-status-catalogs
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  # The request is a GET, for which newer API servers want both verbs. Nothing is created.
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
