apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: vault.v3.3.0
spec:
  displayName: Key Vault
  description: Stores and rotates keys
  version: 3.3.0
  replaces: vault.v3.2.0
  install:
    strategy: deployment
