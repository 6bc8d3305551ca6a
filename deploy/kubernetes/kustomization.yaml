# The four services and the migration. Build an overlay of your own on this; see docs/production/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - migrate
  - job-scheduler
  - data-quality
  - state-reconciler
  - heartbeat-keeper
# Generated, so that a changed setting restarts the pods.
configMapGenerator:
  - name: flintwheel-settings
    literals:
      - FLINTWHEEL_LOG_LEVEL=info
