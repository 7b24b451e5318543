# An operator whose pod does nothing, for docs/tutorial.md.
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: hello.v1.1.0
spec:
  displayName: Hello
  description: Runs one idle pod
  version: 1.1.0
  replaces: hello.v1.0.0
  installModes:
  - {type: OwnNamespace, supported: true}
  - {type: SingleNamespace, supported: true}
  - {type: MultiNamespace, supported: true}
  - {type: AllNamespaces, supported: true}
  install:
    strategy: deployment
    spec:
      deployments:
      - name: hello
        spec:
          selector:
            matchLabels: {app: hello}
          template:
            metadata:
              labels: {app: hello, version: 1.1.0}
            spec:
              containers:
              - {name: hello, image: "registry.k8s.io/pause:3.10"}
