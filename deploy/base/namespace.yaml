# Not OLM's own namespace, whose network policy denies all traffic to other pods.
apiVersion: v1
kind: Namespace
metadata:
  name: opshelf
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: opshelf
  namespace: opshelf
