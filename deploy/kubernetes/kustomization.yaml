apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: convwatch
resources:
  - server.yaml
  - nightly-amd.yaml
  - nightly-nvidia.yaml
# Set newName to where you pushed each image.
images:
  - name: convwatch-server
    newTag: 0.1.0
  - name: convwatch-agent-rocm
    newTag: 0.1.0
  - name: convwatch-agent-cuda
    newTag: 0.1.0
