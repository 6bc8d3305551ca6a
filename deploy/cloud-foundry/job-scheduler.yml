applications:
  - name: flintwheel-job-scheduler
    path: ../../dist/deploy/job-scheduler
    buildpacks: [nodejs_buildpack]
    # Not through npm, so that the stop signal reaches the service.
    command: node dist/apps/job-scheduler/main.cjs
    instances: 2
    # The process that reads a large definition may take 1 GiB, beside the service.
    memory: 2G
    disk_quota: 1G
    timeout: 120
    health-check-type: http
    health-check-http-endpoint: /healthz
    health-check-invocation-timeout: 10
    readiness-health-check-type: http
    readiness-health-check-http-endpoint: /readyz
    readiness-health-check-interval: 5
    routes:
      - route: flintwheel.((domain))
    services: [flintwheel-postgres, flintwheel-kafka, flintwheel-settings]
