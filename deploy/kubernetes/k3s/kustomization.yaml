# For NVIDIA's GPUs on k3s, whose default runtime does not mount the driver.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: StatefulSet, name: fractile }
    patch: |
      - op: add
        path: /spec/template/spec/runtimeClassName
        value: nvidia
