apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: opshelf
  namespace: opshelf
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: opshelf}
