# Put POSTGRES_PASSWORD (letters and digits) in a file named .env, then run `docker compose up`.
# docs/operations.md has the rest.

x-whystars: &whystars
  build:
    context: .
    args:
      FETCH_ENCODER: ${FETCH_ENCODER:-false}
      WHYSTARS_ENCODER: ${WHYSTARS_ENCODER:-}
  init: true
  restart: unless-stopped
  # Every setting in .env reaches every part. Those under `environment` take precedence.
  env_file: .env
  environment:
    WHYSTARS_DATABASE_URL: postgresql://whystars:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres:5432/whystars
    WHYSTARS_BROKER_URL: redis://redis:6379/0
    WHYSTARS_DATA_DIR: /home/whystars/data
    # Other containers, such as Prometheus, know the API as api:8000.
    WHYSTARS_ALLOWED_HOSTS: api,${WHYSTARS_ALLOWED_HOSTS:-}
    # A proxy on the host reaches the published port through the network's gateway.
    WHYSTARS_TRUSTED_PROXIES: ${WHYSTARS_TRUSTED_PROXIES:-127.0.0.1,gateway}
    # The shell can set these too.
    WHYSTARS_PUBLIC_URL: ${WHYSTARS_PUBLIC_URL:-}
    WHYSTARS_THREADS: ${WHYSTARS_THREADS:-}
    WHYSTARS_ENCODER: ${WHYSTARS_ENCODER:-}
  volumes:
    # The compiled kernels and the prepared encoder.
    - kernels:/home/whystars/.cache
    # The key to sources' secrets, unless WHYSTARS_SECRET_KEY is set.
    - data:/home/whystars/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-timing: &timing
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 30s

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: whystars
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, whystars]
      interval: 3s
      timeout: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    # It needs no volume: the scheduler sends lost messages again.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s
      timeout: 5s
      retries: 20

  migrate:
    <<: *whystars
    command: [whystars, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *whystars
    command: [whystars, api, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      <<: *timing
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]

  worker:
    <<: *whystars
    command: [whystars, worker]
    healthcheck:
      <<: *timing
      test: [CMD, whystars, health, fits]

  scheduler:
    <<: *whystars
    command: [whystars, scheduler]
    healthcheck:
      <<: *timing
      test: [CMD, whystars, health, scheduler]

volumes:
  postgres:
  kernels:
  data:
