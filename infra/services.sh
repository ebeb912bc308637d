#!/usr/bin/env bash
# Real Postgres, PgBouncer, Apache Kafka, nginx, Tinyproxy and Vault on loopback, for tests, with no Docker.
#
#   services.sh fetch            get the Kafka jars, litewitness, Vault, and Postgres if it is not installed
#   services.sh start [NAME]     start all, or one of postgres, pgbouncer, kafka, nginx, tinyproxy and vault
#   services.sh stop [NAME]      stop them; their data stays, except Vault's
#   services.sh env              print the TEST_* variables that name them
#   services.sh run COMMAND...   run a command against new, empty services, then remove them
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
tools=$root/.services
data=${SERVICES_DIR:-${TMPDIR:-/tmp}/hacp-ledger-services}
port=${SERVICES_PORT:-15432}
kafka_port=$((port + 1)) controller_port=$((port + 2)) secure_port=$((port + 3))
pooler_port=$((port + 5)) nginx_port=$((port + 6)) nginx_tls_port=$((port + 7)) upstream_port=$((port + 8)) proxy_port=$((port + 9))
vault_port=$((port + 10)) vault_tls_port=$((port + 12)) vault=$tools/vault/bin/vault
PATH=$PATH:/usr/sbin

fail() { echo "services.sh: $*" >&2; exit 1; }

postgres_bin() {
  local found
  found=$(ls -d /usr/lib/postgresql/*/bin/initdb "$tools/postgres/bin/initdb" 2>/dev/null | tail -n 1 || true)
  found=${found:-$(command -v initdb)} && dirname "$found"
}

# Postgres and PgBouncer refuse to run as root.
as_postgres() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

fetch() {
  for program in pgbouncer nginx tinyproxy; do command -v $program >/dev/null || fail "install $program"; done
  command -v java >/dev/null || fail 'Kafka needs Java 17 or later'
  if [ ! -d "$tools/kafka" ]; then
    command -v mvn >/dev/null || fail 'fetching Kafka needs Maven'
    mvn -q -B -f "$root/infra/kafka/pom.xml" dependency:copy-dependencies -DoutputDirectory="$tools/kafka.part"
    mv "$tools/kafka.part" "$tools/kafka"
  fi
  if [ ! -x "$tools/witness/witnessctl" ] || [ ! -x "$tools/witness/litewitness" ]; then
    command -v go >/dev/null || fail 'building the witness needs Go'
    GOBIN=$tools/witness go install filippo.io/torchwood/cmd/{litewitness,witnessctl}@v0.6.1
  fi
  if ! postgres_bin >/dev/null; then
    command -v micromamba >/dev/null || fail 'install Postgres, or micromamba so that it can be fetched'
    micromamba create -q -y -p "$tools/postgres" -c conda-forge postgresql
  fi
  if [ ! -x "$vault" ]; then
    command -v micromamba >/dev/null || fail 'fetching Vault needs micromamba'
    micromamba create -q -y -p "$tools/vault" -c conda-forge vault
  fi
}

make_certificate() {
  mkdir -p "$data"
  [ -f "$data/cert.pem" ] || openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost \
    -addext 'subjectAltName=IP:127.0.0.1,DNS:localhost' -out "$data/cert.pem" -keyout "$data/key.pem" 2>/dev/null
}

start_postgres() {
  local bin dir=$data/postgres
  bin=$(postgres_bin)
  if [ ! -d "$dir" ]; then
    mkdir "$dir" && cp "$data/cert.pem" "$data/key.pem" "$dir" && chmod 600 "$dir/key.pem"
    [ "$(id -u)" != 0 ] || chown -R nobody "$dir"
    as_postgres "$bin/initdb" -D "$dir/data" -U ledger -A trust -E UTF8 --locale=C --no-sync >/dev/null
  fi
  as_postgres "$bin/pg_ctl" -D "$dir/data" -l "$dir/log" -s -w start -o \
    "-h 127.0.0.1 -p $port -k '' -N 300 -c ssl=on -c ssl_cert_file=$dir/cert.pem -c ssl_key_file=$dir/key.pem"
}

stop_postgres() {
  [ ! -f "$data/postgres/data/postmaster.pid" ] || as_postgres "$(postgres_bin)/pg_ctl" -D "$data/postgres/data" -s -m fast stop
}

start_kafka() {
  local dir=$data/kafka
  local java=(java -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp "$tools/kafka/*")
  if [ ! -d "$dir" ]; then
    mkdir "$dir" && cat "$data/key.pem" "$data/cert.pem" >"$dir/keystore.pem"
    cat >"$dir/server.properties" <<END
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$controller_port
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$kafka_port,CONTROLLER://127.0.0.1:$controller_port,SASL_SSL://127.0.0.1:$secure_port
advertised.listeners=PLAINTEXT://127.0.0.1:$kafka_port,SASL_SSL://localhost:$secure_port
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location=$dir/keystore.pem
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_ledger="test-password";
log.dirs=$dir/data
num.partitions=2
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
END
    "${java[@]}" kafka.tools.StorageTool format -t aGFjcC1sZWRnZXItdGVzdA -c "$dir/server.properties" >"$dir/log" 2>&1
  fi
  "${java[@]}" kafka.Kafka "$dir/server.properties" </dev/null >"$dir/log" 2>&1 &
  await_start kafka 'Kafka Server started'
}

# Notes the id of the process just started, and waits for a line in its log.
await_start() {
  local dir=$data/$1
  echo $! >"$dir/pid"
  for _ in $(seq 600); do
    grep -qs "$2" "$dir/log" && return
    kill -0 "$(cat "$dir/pid")" 2>/dev/null || break
    sleep 0.2
  done
  tail -n 20 "$dir/log" >&2
  fail "$1 did not start"
}

# Ends the process in a service's pid file. That id may be stale, so it counts only while it runs on that service's files.
stop_by_pid() {
  local pid dir=$data/$1
  [ -f "$dir/pid" ] || return 0
  pid=$(cat "$dir/pid") && rm "$dir/pid"
  is_ours() { ps -ww -o args= -p "$pid" | grep -qF "$dir/"; }
  if is_ours; then kill "$pid"; fi
  while is_ours; do sleep 0.2; done
}

stop_kafka() { stop_by_pid kafka; }
stop_pgbouncer() { stop_by_pid pgbouncer; }
stop_nginx() { stop_by_pid nginx; }
stop_tinyproxy() { stop_by_pid tinyproxy; }
stop_vault() { stop_by_pid vault; }

# Every database in session mode, and one in transaction mode, which the ledger must refuse.
start_pgbouncer() {
  local dir=$data/pgbouncer
  mkdir -p "$dir" && chmod 777 "$dir"
  cat >"$dir/pgbouncer.ini" <<END
[databases]
by_transaction = host=127.0.0.1 port=$port user=ledger dbname=postgres pool_mode=transaction
* = host=127.0.0.1 port=$port user=ledger
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $pooler_port
unix_socket_dir =
auth_type = any
pool_mode = session
pidfile = $dir/pid
logfile = $dir/log
END
  as_postgres "$(command -v pgbouncer)" -q -d "$dir/pgbouncer.ini"
}

# Stock settings, among them the limit of 1 MiB for a request. It strips the prefix /ledger/.
start_nginx() {
  local dir=$data/nginx
  mkdir -p "$dir"
  cat >"$dir/nginx.conf" <<END
pid $dir/pid;
events {}
http {
  access_log $dir/access.log;
  $(for use in client_body proxy fastcgi uwsgi scgi; do echo "${use}_temp_path $dir/$use;"; done)
  server {
    listen 127.0.0.1:$nginx_port;
    listen 127.0.0.1:$nginx_tls_port ssl;
    ssl_certificate $data/cert.pem;
    ssl_certificate_key $data/key.pem;
    location /ledger/ { proxy_pass http://127.0.0.1:$upstream_port/; }
    location /large/ { client_max_body_size 100m; proxy_pass http://127.0.0.1:$upstream_port/; }
    location /small/ { client_max_body_size 16k; proxy_pass http://127.0.0.1:$upstream_port/; }
  }
}
END
  nginx -e "$dir/log" -c "$dir/nginx.conf"
}

# A forward proxy that wants a login, and reaches only this machine.
start_tinyproxy() {
  local dir=$data/tinyproxy
  mkdir -p "$dir" && echo '^localhost$' >"$dir/hosts"
  cat >"$dir/tinyproxy.conf" <<END
Listen 127.0.0.1
Port $proxy_port
BasicAuth ledger test-password
Filter "$dir/hosts"
FilterDefaultDeny Yes
PidFile "$dir/pid"
LogFile "$dir/log"
LogLevel Connect
END
  tinyproxy -c "$dir/tinyproxy.conf" </dev/null >/dev/null 2>&1
}

# In development mode, which starts unsealed and keeps its data in memory. The port after each listener's is Vault's own.
start_vault() {
  local dir=$data/vault
  mkdir -p "$dir" && rm -f "$dir/log"
  cat >"$dir/vault.hcl" <<END
listener "tcp" {
  address = "127.0.0.1:$vault_tls_port"
  tls_cert_file = "$data/cert.pem"
  tls_key_file = "$data/key.pem"
}
END
  "$vault" server -dev -dev-no-store-token -dev-root-token-id=test-root-token -dev-listen-address="127.0.0.1:$vault_port" \
    -config="$dir/vault.hcl" </dev/null >"$dir/log" 2>&1 &
  await_start vault 'Root Token'
}

print_env() {
  echo "export TEST_POSTGRES_URL=postgres://ledger@127.0.0.1:$port/postgres"
  echo "export TEST_KAFKA_BROKERS=127.0.0.1:$kafka_port TEST_KAFKA_SECURE_BROKERS=localhost:$secure_port"
  echo "export TEST_PGBOUNCER_PORT=$pooler_port TEST_PROXY_URL=http://ledger:test-password@127.0.0.1:$proxy_port"
  echo "export TEST_NGINX_PORT=$nginx_port TEST_NGINX_TLS_PORT=$nginx_tls_port TEST_NGINX_UPSTREAM_PORT=$upstream_port"
  echo "export TEST_VAULT_PORT=$vault_port TEST_VAULT_TLS_PORT=$vault_tls_port TEST_VAULT_TOKEN=test-root-token"
  printf 'export TEST_VAULT_BIN=%q\n' "$vault"
  printf 'export TEST_CA_FILE=%q TEST_POSTGRES_BIN=%q SERVICES_DIR=%q\n' "$data/cert.pem" "$(postgres_bin)" "$data"
}

start() { fetch; make_certificate; for service in ${1:-postgres pgbouncer kafka nginx tinyproxy vault}; do "start_$service"; done; }
stop() { for service in ${1:-vault tinyproxy nginx kafka pgbouncer postgres}; do "stop_$service"; done; }

case ${1:-} in
  fetch) fetch ;;
  start | stop) "$1" "${2:-}" ;;
  env) print_env ;;
  run)
    data=$(mktemp -d) && chmod 755 "$data"
    trap 'stop; rm -rf "$data"' EXIT
    start
    eval "$(print_env)"
    "${@:2}"
    ;;
  *) fail 'usage: fetch | start [NAME] | stop [NAME] | env | run COMMAND...' ;;
esac
