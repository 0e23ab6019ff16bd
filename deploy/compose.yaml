# A cluster over mutual TLS. From this folder, once the image is built (see Dockerfile):
#
#   docker compose up -d --scale worker=4
#   docker compose run --rm -T client submit - --wait < pasted.txt
#   POSTGRES_PASSWORD=... docker compose --env-file postgres.env up -d

x-inquest: &inquest
  image: ${INQUEST_IMAGE:-inquest}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *inquest
  restart: unless-stopped
  depends_on:
    credentials:
      condition: service_completed_successfully

x-coordinator: &coordinator
  <<: *node
  command: [coordinator]
  environment:
    INQUEST_LISTEN: 0.0.0.0:7700
    INQUEST_HTTP: 0.0.0.0:7780
    INQUEST_STORE: ${STORE:-inquest.db}
    INQUEST_ALL_COORDINATORS: ${COORDINATORS:-https://coordinator:7700}
    INQUEST_CREDENTIALS: /var/lib/inquest/credentials/coordinator
    INQUEST_LOG_FORMAT: json
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
  volumes:
    - store:/var/lib/inquest/store
    - coordinator-credentials:/var/lib/inquest/credentials/coordinator:ro

x-worker-environment: &worker-environment
  INQUEST_COORDINATOR: ${COORDINATORS:-https://coordinator:7700}
  INQUEST_PEER_LISTEN: 0.0.0.0:7701
  INQUEST_CREDENTIALS: /var/lib/inquest/credentials/worker
  INQUEST_LOG_FORMAT: json

x-worker: &worker
  <<: *node
  command: [worker]
  # Long enough to finish the jobs in hand.
  stop_grace_period: 5m
  volumes:
    - worker-credentials:/var/lib/inquest/credentials/worker:ro

services:
  # Runs once. Each party then sees only its own volume.
  credentials:
    <<: *inquest
    command: [credentials, /var/lib/inquest/credentials, --if-missing, --host=coordinator, --host=standby]
    network_mode: none
    volumes:
      - coordinator-credentials:/var/lib/inquest/credentials/coordinator
      - worker-credentials:/var/lib/inquest/credentials/worker
      - client-credentials:/var/lib/inquest/credentials/client

  coordinator:
    <<: *coordinator
    ports:
      - 127.0.0.1:${GRPC_PORT:-7700}:7700
      - 127.0.0.1:${HTTP_PORT:-7780}:7780

  # A pool that serves every role.
  worker:
    <<: *worker
    environment: *worker-environment

  # A pool for the roles that queue most: ROLES=A,B docker compose --profile specialists up -d
  specialist:
    <<: *worker
    profiles: [specialists]
    environment:
      <<: *worker-environment
      INQUEST_ROLES: ${ROLES:-lead}

  client:
    <<: *inquest
    profiles: [client]
    command: [status]
    environment:
      INQUEST_COORDINATOR: ${COORDINATORS:-https://coordinator:7700}
      INQUEST_CREDENTIALS: /var/lib/inquest/credentials/client
    volumes:
      - client-credentials:/var/lib/inquest/credentials/client:ro
      - ${CASES:-../examples}:/cases:ro

  standby:
    <<: *coordinator
    profiles: [postgres]

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:15}
    profiles: [postgres]
    restart: unless-stopped
    environment:
      POSTGRES_USER: inquest
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data

volumes:
  store:
  postgres:
  coordinator-credentials:
  worker-credentials:
  client-credentials:
