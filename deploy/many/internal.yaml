apiVersion: v1
kind: Service
metadata:
  name: internal
  namespace: opshelf
spec:
  selector: {app.kubernetes.io/name: opshelf}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: internal
  # OLM's global catalog namespace. On OpenShift it is openshift-marketplace.
  namespace: olm
spec:
  sourceType: grpc
  # The first label picks the catalog.
  address: internal.opshelf.svc:50051
  displayName: Internal operators
