# MovieLights as a service. docs/service.md explains it.
#   LIBRARY=/path/to/films PASSWORD=... docker compose up --detach

x-health: &health
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 3m

# No `image` name: services that build one tag at once collide. Their images share every layer.
x-image: &image
  build: .
  init: true
  restart: unless-stopped

x-reader: &reader
  <<: *image
  volumes:
    - ${LIBRARY:?set LIBRARY to the folder of films}:/library:ro
    - ${OVERLAY:-overlay}:/overlay:ro
    - store:/store
    - weights:/weights

x-service: &service
  <<: *reader
  command: [movielights, serve, /library, --overlay, /overlay, --store, /store]
  environment:
    PREFECT_API_URL: http://prefect:4200/api
    PREFECT_API_AUTH_STRING: admin:${PASSWORD:?set PASSWORD, for the Prefect UI and its database}
    PREFECT_RUNNER_SERVER_ENABLE: "true"
    PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
    PREFECT_RUNNER_SERVER_PORT: "8080"
    MOVIELIGHTS_DASK_SCHEDULER:
  depends_on:
    prefect: {condition: service_healthy}
  healthcheck:
    <<: *health
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
  stop_grace_period: 1m

x-gpu: &gpu
  resources:
    reservations:
      devices: [{driver: nvidia, count: all, capabilities: [gpu, compute, utility, video]}]

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${PASSWORD:?set PASSWORD, for the Prefect UI and its database}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, prefect]

  prefect:
    <<: *image
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${PASSWORD}
      PREFECT_SERVER_API_AUTH_STRING: admin:${PASSWORD}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/movielights/ui
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      DO_NOT_TRACK: "1"
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]

  movielights: *service

  # In place of the service above: docker compose --profile gpu up --detach movielights-gpu
  movielights-gpu:
    <<: *service
    profiles: [gpu]
    deploy: *gpu

  dask-scheduler:
    <<: *image
    profiles: [dask]
    command: [dask, scheduler, --host, 0.0.0.0, --port, "8786", --dashboard-address, "127.0.0.1:8787"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health')"]

  dask-worker:
    <<: *reader
    profiles: [dask]
    # Dask's default memory limit is these threads' share of the cores, which is too little on a large machine.
    command:
      [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "2", --memory-limit, "0",
       --dashboard-address, "127.0.0.1:8788"]
    depends_on:
      dask-scheduler: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8788/health')"]

volumes:
  database:
  overlay:
  store:
  weights:
