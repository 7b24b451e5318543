apiVersion: v1
kind: Service
metadata:
  name: opshelf
  namespace: opshelf
spec:
  selector: {app.kubernetes.io/name: opshelf}
  ports:
    # OLM's network policies let it dial this port and no other.
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: http, port: 8080, targetPort: http}
