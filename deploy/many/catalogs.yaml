# A catalog's name is that of its Service.
catalogs:
  - name: operatorhubio
    source: quay.io/operatorhubio/catalog:latest
  # Add your own like this. Once it is ready, give it a Service and a CatalogSource, as in
  # operatorhubio.yaml: a CatalogSource that fails stops OLM from installing anything.
  # - name: internal
  #   source: registry.example.com/catalog:latest
