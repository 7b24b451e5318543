apiVersion: apps/v1
kind: Deployment
metadata:
  name: opshelf
  namespace: opshelf
spec:
  replicas: 2
  # A pod may take ten minutes to become ready, after it is scheduled and its image is pulled.
  progressDeadlineSeconds: 900
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: opshelf}
  template:
    metadata:
      labels: {app.kubernetes.io/name: opshelf}
    spec:
      serviceAccountName: opshelf
      # Only a configmap:// source needs the token.
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: opshelf}
      # No runAsUser: the image has a numeric user, and OpenShift assigns its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: opshelf
          image: opshelf
          args:
            - serve
            - quay.io/operatorhubio/catalog:latest
            - --cache-dir=/var/cache/opshelf
            - --http=:8080
            - --drain=20
            - --log-format=json
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
          # The port opens once the catalog is pulled and loaded, which may take up to ten minutes here.
          startupProbe:
            grpc: {port: 50051}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: {port: 50051}
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 50051}
            timeoutSeconds: 5
          # Stay open until the Service has dropped this pod: one refused connection empties OLM's package list.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 10m, memory: 50Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: cache, mountPath: /var/cache/opshelf}
      volumes:
        - name: tmp
          emptyDir: {}
        # This outlives a restart of the container, but not the pod.
        - name: cache
          emptyDir: {}
