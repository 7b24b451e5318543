# A catalog's name is that of its Service.
catalogs:
  - name: operatorhubio
    source: quay.io/operatorhubio/catalog:latest
  - name: internal
    source: registry.example.com/catalog:latest
