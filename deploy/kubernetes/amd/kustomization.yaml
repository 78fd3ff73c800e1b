# For AMD's GPUs. Put the number of the nodes' render group here: stat -c %g /dev/dri/renderD128
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: StatefulSet, name: fractile }
    patch: |
      - op: add
        path: /spec/template/spec/securityContext/supplementalGroups
        value: [109]
      - op: move
        from: /spec/template/spec/containers/0/resources/limits/nvidia.com~1gpu
        path: /spec/template/spec/containers/0/resources/limits/amd.com~1gpu
