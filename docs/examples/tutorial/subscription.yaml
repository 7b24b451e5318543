# Subscribes to the package `hello` of the CatalogSource `tutorial`, for docs/tutorial.md.
apiVersion: v1
kind: Namespace
metadata:
  name: hello
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {namespace: hello, name: hello}
spec:
  targetNamespaces: [hello]
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: hello, name: hello}
spec: {name: hello, channel: stable, source: tutorial, sourceNamespace: olm}
