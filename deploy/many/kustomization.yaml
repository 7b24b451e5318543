# One Deployment that serves every catalog of catalogs.yaml. Each also needs a Service and a
# CatalogSource, as in operatorhubio.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - operatorhubio.yaml
configMapGenerator:
  - name: opshelf-catalogs
    namespace: opshelf
    files: [catalogs.yaml]
    # The server follows the file, so a change must not rename the ConfigMap and restart the pods.
    options: {disableNameSuffixHash: true}
patches:
  - target: {kind: Deployment, name: opshelf}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/args/1
        value: --catalogs=/etc/opshelf/catalogs/catalogs.yaml
      # The gRPC port opens at once. This keeps the old pods while the new load their catalogs.
      - op: replace
        path: /spec/template/spec/containers/0/readinessProbe
        value: {httpGet: {path: /readyz, port: http}, periodSeconds: 2, timeoutSeconds: 5}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: catalogs, mountPath: /etc/opshelf/catalogs, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: catalogs, configMap: {name: opshelf-catalogs}}
  # No catalog is named opshelf. The Service of that name stays, for the HTTP port.
  - patch: |
      $patch: delete
      apiVersion: operators.coreos.com/v1alpha1
      kind: CatalogSource
      metadata: {name: opshelf, namespace: olm}
