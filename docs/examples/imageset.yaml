kind: ImageSetConfiguration
apiVersion: mirror.openshift.io/v2alpha1
mirror:
  operators:
  - catalog: registry.example.com/catalog:v1
    packages:
    - name: topics
    - name: vault
      minVersion: 3.1.0
