apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
nameSuffix: -job-scheduler
labels:
  - pairs:
      app.kubernetes.io/component: job-scheduler
    includeSelectors: true
images:
  - { name: service, newName: registry.example.com/flintwheel/job-scheduler, newTag: 0.1.0 }
patches:
  # The process that reads a large definition may take 1 GiB, beside the service.
  - target: { kind: Deployment }
    patch: |
      - { op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 2Gi }
