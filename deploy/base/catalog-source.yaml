apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: opshelf
  # OLM's global catalog namespace. On OpenShift it is openshift-marketplace.
  namespace: olm
spec:
  sourceType: grpc
  address: opshelf.opshelf.svc:50051
  displayName: opshelf
