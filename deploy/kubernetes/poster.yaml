# One poster, as strips on many hosts. When the Job is complete, join them:
#     deploy/join-strips DIRECTORY 16 >poster.png
apiVersion: v1
kind: ConfigMap
metadata:
  name: poster
  namespace: fractile
data:
  # A request, or any location file.
  location: |
    {"re": "-0.743643887037151", "im": "0.131825904205330", "span": "4e-9",
     "iterations": 20000, "samples": 2}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: poster
  namespace: fractile
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: poster
  namespace: fractile
spec:
  completionMode: Indexed
  completions: 16 # the same as STRIPS
  parallelism: 4
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: FailJob # bad input
        onExitCodes: { operator: In, values: [2] }
  template:
    spec:
      # runtimeClassName: nvidia # on k3s
      restartPolicy: Never
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        # supplementalGroups: [109] # for AMD and Intel: the number of the nodes' render group
        seccompProfile: { type: RuntimeDefault }
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: strip
          image: registry.example.com/fractile:0.1.0
          env:
            - { name: WIDTH, value: "32768" }
            - { name: HEIGHT, value: "24576" }
            - { name: STRIPS, value: "16" }
            - { name: ENGINE, value: gpu }
            - { name: LOCATION, value: /poster/location }
          workingDir: /strips
          command:
            - sh
            - -ec
            - |
              top=$((HEIGHT * JOB_COMPLETION_INDEX / STRIPS))
              bottom=$((HEIGHT * (JOB_COMPLETION_INDEX + 1) / STRIPS))
              exec fractile render --engine "$ENGINE" --width "$WIDTH" --height "$HEIGHT" \
                --crop "0,$top,$WIDTH,$((bottom - top))" "$LOCATION" \
                -o "strip-$JOB_COMPLETION_INDEX.png"
          resources:
            requests: { cpu: "4", memory: 2Gi }
            limits: { cpu: "4", memory: 2Gi, nvidia.com/gpu: 1 }
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: location, mountPath: /poster }
            - { name: strips, mountPath: /strips }
            - { name: home, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: location, configMap: { name: poster } }
        - { name: strips, persistentVolumeClaim: { claimName: poster } }
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
