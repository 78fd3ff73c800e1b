# The renderers: one GPU and one volume each, which holds its history, its jobs and their results.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: fractile
spec:
  serviceName: fractile-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: fractile }
  template:
    metadata:
      labels: { app.kubernetes.io/name: fractile }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8080" }
    spec:
      # The Service named fractile would otherwise set FRACTILE_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40 # beyond the preStop sleep plus --grace-seconds
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: fractile }
      containers:
        - name: fractile
          image: fractile
          args: [serve, --require-gpu]
          env: # the volume also holds 1 GiB of history, and the files of the jobs that are running
            - { name: FRACTILE_RESULTS_MB, value: "2048" }
          ports:
            - { name: http, containerPort: 8080 }
          resources:
            requests: { cpu: "4", memory: 4Gi }
            limits: { cpu: "4", memory: 4Gi, nvidia.com/gpu: 1 }
          startupProbe: # --require-gpu first builds kernels, which on a busy host can take minutes
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 450
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
          lifecycle:
            preStop: # until the proxy has dropped this replica
              sleep: { seconds: 10 }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: history, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: history }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 5Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: fractile-replicas
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: fractile }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: fractile
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: StatefulSet, name: fractile }
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
  behavior:
    scaleDown: # a replica that leaves takes its tile cache with it
      stabilizationWindowSeconds: 600
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fractile
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: fractile }
