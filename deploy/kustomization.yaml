# docs/guides/deploy.md shows the overlay that names your image and your catalog.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
