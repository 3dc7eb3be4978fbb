# Airflow with Celery workers, and a forecast store apart from Airflow's own database. See docs/deployment.md.
name: forecasting

x-health: &health
  interval: 30s
  timeout: 25s
  retries: 5
  start_period: 60s

x-after-secrets: &after-secrets
  secrets-init: {condition: service_completed_successfully}

x-airflow: &airflow
  build: .
  init: true
  restart: unless-stopped
  environment:
    AIRFLOW_DATABASE: airflow-db:5432/airflow
    STORE_DATABASE: store:5432/forecasts
    REDIS: redis:6379
    FORECAST_ARTIFACTS: ${FORECAST_ARTIFACTS:-/artifacts}
    AIRFLOW__API__BASE_URL: http://localhost:8080
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__EXECUTOR: CeleryExecutor
    AIRFLOW__CORE__LOAD_EXAMPLES: "False"
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "False"
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    AIRFLOW__CELERY__WORKER_CONCURRENCY: "2"
    # A task whose worker died is retried after this many silent seconds.
    AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT: "60"
  volumes:
    - ./dags:/opt/airflow/dags:ro
    - logs:/opt/airflow/logs
    - artifacts:/artifacts
    - compiled:/home/airflow/.cache
    - secrets:/secrets
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
    store: {condition: service_healthy}

x-postgres: &postgres
  image: postgres:17
  user: postgres
  restart: unless-stopped
  depends_on: *after-secrets
  healthcheck:
    <<: *health
    interval: 5s
    test: pg_isready --host 127.0.0.1 --username $$POSTGRES_USER --dbname $$POSTGRES_DB

services:
  secrets-init:
    build: .
    entrypoint: make-secrets
    volumes: [secrets:/secrets]

  airflow-db:
    <<: *postgres
    environment: {POSTGRES_USER: airflow, POSTGRES_DB: airflow, POSTGRES_PASSWORD_FILE: /secrets/airflow-db}
    volumes: [airflow-db:/var/lib/postgresql/data, "secrets:/secrets:ro"]

  store:
    <<: *postgres
    environment: {POSTGRES_USER: forecast, POSTGRES_DB: forecasts, POSTGRES_PASSWORD_FILE: /secrets/store}
    volumes: [store:/var/lib/postgresql/data, "secrets:/secrets:ro"]
    ports: ["127.0.0.1:5433:5432"]

  redis:
    image: redis:7.2
    user: redis
    restart: unless-stopped
    depends_on: *after-secrets
    command: [sh, -c, 'exec redis-server --requirepass "$$(cat /secrets/redis)"']
    volumes: ["secrets:/secrets:ro"]
    healthcheck:
      <<: *health
      interval: 5s
      test: REDISCLI_AUTH=$$(cat /secrets/redis) redis-cli ping | grep -q PONG

  migrate:
    <<: *airflow
    restart: "no"
    command: airflow db migrate
    depends_on:
      airflow-db: {condition: service_healthy}

  api-server:
    <<: *airflow
    command: airflow api-server
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *health
      test: python -c "import urllib.request as web; web.urlopen('http://localhost:8080/api/v2/version')"

  # The logs are on a shared volume, so no service needs to serve them.
  scheduler:
    <<: *airflow
    command: airflow scheduler --skip-serve-logs
    healthcheck:
      <<: *health
      test: with-secrets airflow jobs check --job-type SchedulerJob --local

  dag-processor:
    <<: *airflow
    command: airflow dag-processor
    healthcheck:
      <<: *health
      test: with-secrets airflow jobs check --job-type DagProcessorJob --local

  triggerer:
    <<: *airflow
    command: airflow triggerer --skip-serve-logs
    healthcheck:
      <<: *health
      test: with-secrets airflow jobs check --job-type TriggererJob --local

  worker:
    <<: *airflow
    command: airflow celery worker --skip-serve-logs
    deploy: {replicas: 2}
    healthcheck:
      <<: *health
      test: with-secrets celery --app airflow.providers.celery.executors.celery_executor.app inspect ping --destination celery@$$(hostname)

volumes: {airflow-db: {}, store: {}, logs: {}, artifacts: {}, compiled: {}, secrets: {}}
