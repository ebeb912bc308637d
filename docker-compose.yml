# One machine, for trying the deployed form. The back ends have no TLS, and every port is on loopback.
name: hacp-ledger

services:
  ledger:
    build: { context: ., dockerfile: infra/Dockerfile }
    init: true
    environment:
      LEDGER_EVENT_STORE_URL: esdb://eventstore:2113?tls=false
      # The password is kept out of the URL, where a character such as / would have to be escaped.
      LEDGER_DATABASE_URL: postgres://ledger@postgres/ledger
      PGPASSWORD: ${POSTGRES_PASSWORD:-ledger}
      LEDGER_KAFKA_BROKERS: kafka:19092
      LEDGER_METRICS_PORT: '9470'
      # Webhooks reach another container, or the host, only if this lists it.
      LEDGER_WEBHOOK_ALLOW: ${LEDGER_WEBHOOK_ALLOW:-}
    ports: ['127.0.0.1:8470:8470']
    volumes: ['ledger:/data']
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      eventstore: { condition: service_healthy }
      postgres: { condition: service_healthy }
      kafka: { condition: service_started }

  # These two each need a token from the ledger, so a profile starts them. docs/deployment.md has the steps.
  approvals:
    profiles: [approvals]
    build: { context: ., dockerfile: infra/Dockerfile }
    init: true
    command: [approvals, --url, 'http://ledger:8470', --host, 0.0.0.0, --metrics-port, '9471']
    env_file: [{ path: approvals/.env, required: false }]
    environment:
      LEDGER_APPROVALS_STORE: postgres://ledger@postgres/ledger
      PGPASSWORD: ${POSTGRES_PASSWORD:-ledger}
      # The image's health check asks at this port.
      LEDGER_PORT: '8471'
    ports: ['127.0.0.1:8471:8471']
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      ledger: { condition: service_healthy }

  gateway:
    profiles: [gateway]
    build: { context: ., dockerfile: infra/Dockerfile }
    init: true
    command:
      [
        gateway,
        --config,
        /config/gateway.yaml,
        --url,
        'http://ledger:8470',
        --host,
        0.0.0.0,
        --metrics-port,
        '9472',
      ]
    env_file: [{ path: gateway/.env, required: false }]
    environment: { LEDGER_PORT: '8472' }
    ports: ['127.0.0.1:8472:8472']
    volumes: ['./gateway:/config:ro', 'gateway:/data']
    restart: unless-stopped
    stop_grace_period: 40s
    depends_on:
      ledger: { condition: service_healthy }

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v2.53.5
    ports: ['127.0.0.1:9090:9090']
    volumes:
      - ./infra/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./infra/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:11.6.0
    environment: { GF_AUTH_ANONYMOUS_ENABLED: 'true' }
    ports: ['127.0.0.1:3000:3000']
    volumes:
      - ./infra/grafana/datasources.yml:/etc/grafana/provisioning/datasources/hacp.yml:ro
      - ./infra/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/hacp.yml:ro
      - ./infra/grafana/dashboard.json:/var/lib/grafana/dashboards/hacp.json:ro
    restart: unless-stopped

  eventstore:
    # On ARM, set KURRENTDB_TAG=26.0.3-experimental-arm64-10.0-noble.
    image: kurrentplatform/kurrentdb:${KURRENTDB_TAG:-26.0.3}
    environment:
      KURRENTDB_INSECURE: 'true'
      KURRENTDB_CLUSTER_SIZE: '1'
      KURRENTDB_TELEMETRY_OPTOUT: 'true'
    ports: ['127.0.0.1:2113:2113']
    volumes: ['eventstore:/var/lib/kurrentdb']
    restart: unless-stopped
    healthcheck:
      test: ['CMD', 'curl', '--fail', '--silent', 'http://localhost:2113/health/live']
      interval: 5s
      retries: 24

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-ledger}
    ports: ['127.0.0.1:5432:5432']
    volumes: ['postgres:/var/lib/postgresql/data']
    restart: unless-stopped
    healthcheck:
      test: ['CMD', 'pg_isready', '-h', '127.0.0.1', '-U', 'ledger']
      interval: 5s
      retries: 24

  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: '1'
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: '0'
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: '1'
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: '1'
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: '1'
    ports: ['127.0.0.1:9092:9092']
    volumes: ['kafka:/var/lib/kafka/data']
    restart: unless-stopped
    healthcheck:
      test: ['CMD', '/opt/kafka/bin/kafka-broker-api-versions.sh', '--bootstrap-server', 'localhost:9092']
      interval: 15s
      timeout: 15s
      retries: 12

volumes:
  ledger:
  gateway:
  eventstore:
  postgres:
  kafka:
  prometheus:
