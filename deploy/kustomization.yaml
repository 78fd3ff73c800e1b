# kubectl apply -k deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fractile
resources:
  - kubernetes/namespace.yaml
  - kubernetes/replicas.yaml
  - kubernetes/proxy.yaml
# components: [kubernetes/k3s] # or kubernetes/amd, or kubernetes/intel
configMapGenerator:
  - name: fractile-proxy
    files: [nginx/fractile.conf, kubernetes/fractile-replicas.conf]
images:
  - { name: fractile, newName: registry.example.com/fractile, newTag: 0.1.0 }
