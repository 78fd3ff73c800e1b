# nginx with nginx/fractile.conf. Point an Ingress or a Gateway at the Service.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fractile-proxy
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: fractile-proxy }
  template:
    metadata:
      labels: { app.kubernetes.io/name: fractile-proxy }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: nginx
          image: nginxinc/nginx-unprivileged:1.28
          ports:
            - { name: http, containerPort: 8000 }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          readinessProbe:
            tcpSocket: { port: http }
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - name: settings
              mountPath: /etc/nginx/conf.d/default.conf
              subPath: fractile.conf
            - name: settings
              mountPath: /etc/nginx/fractile-replicas.conf
              subPath: fractile-replicas.conf
            - { name: tiles, mountPath: /var/cache/fractile-tiles }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: settings, configMap: { name: fractile-proxy } }
        - { name: tiles, emptyDir: { sizeLimit: 5Gi } }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: fractile
spec:
  selector: { app.kubernetes.io/name: fractile-proxy }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fractile-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: fractile-proxy }
