# The cluster's CRD at vault 1.1.0, once every object is stored as v1 and v1alpha1 has left `storedVersions`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vaults.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Vault, plural: vaults}
  versions:
    - {name: v1alpha1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
status:
  storedVersions: [v1]
