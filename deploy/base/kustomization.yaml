# One catalog. These files have a folder of their own, since no overlay may lie inside its base.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - catalog-source.yaml
