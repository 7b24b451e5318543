# Serves the catalog image only if the key `cosign.pub` in the ConfigMap `opshelf-keys` has signed it.
# docs/guides/verify-signatures.md shows the overlay that adds this component and makes that ConfigMap.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: opshelf}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --verify-key=/etc/opshelf/keys/cosign.pub
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: keys, mountPath: /etc/opshelf/keys, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: keys, configMap: {name: opshelf-keys}}
