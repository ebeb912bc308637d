#!/usr/bin/env bash
# Real Postgres and Apache Kafka on loopback, for tests, with no Docker.
#
#   services.sh fetch                    get the Kafka jars, litewitness, and Postgres if it is not installed
#   services.sh start [postgres|kafka]   start both, or one
#   services.sh stop [postgres|kafka]    stop them; their data stays
#   services.sh env                      print the TEST_* variables that name them
#   services.sh run COMMAND...           run a command against new, empty services, then remove them
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
tools=$root/.services
data=${SERVICES_DIR:-${TMPDIR:-/tmp}/hacp-ledger-services}
port=${SERVICES_PORT:-15432}
kafka_port=$((port + 1)) controller_port=$((port + 2)) secure_port=$((port + 3))

fail() { echo "services.sh: $*" >&2; exit 1; }

postgres_bin() {
  local found
  found=$(ls -d /usr/lib/postgresql/*/bin/initdb "$tools/postgres/bin/initdb" 2>/dev/null | tail -n 1 || true)
  found=${found:-$(command -v initdb)} && dirname "$found"
}

# Postgres refuses to run as root.
as_postgres() {
  if [ "$(id -u)" = 0 ]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

fetch() {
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
END
    "${java[@]}" kafka.tools.StorageTool format -t aGFjcC1sZWRnZXItdGVzdA -c "$dir/server.properties" >"$dir/log" 2>&1
  fi
  "${java[@]}" kafka.Kafka "$dir/server.properties" </dev/null >"$dir/log" 2>&1 &
  echo $! >"$dir/pid"
  for _ in $(seq 600); do
    grep -q 'Kafka Server started' "$dir/log" && return
    kill -0 "$(cat "$dir/pid")" 2>/dev/null || break
    sleep 0.2
  done
  tail -n 20 "$dir/log" >&2
  fail 'Kafka did not start'
}

stop_kafka() {
  [ -f "$data/kafka/pid" ] || return 0
  local pid
  pid=$(cat "$data/kafka/pid") && rm "$data/kafka/pid"
  # The id may be stale, so it counts only while that process runs this broker's configuration.
  is_ours() { ps -ww -o args= -p "$pid" | grep -qF "$data/kafka/server.properties"; }
  if is_ours; then kill "$pid"; fi
  while is_ours; do sleep 0.2; done
}

print_env() {
  echo "export TEST_POSTGRES_URL=postgres://ledger@127.0.0.1:$port/postgres"
  echo "export TEST_KAFKA_BROKERS=127.0.0.1:$kafka_port TEST_KAFKA_SECURE_BROKERS=localhost:$secure_port"
  printf 'export TEST_CA_FILE=%q TEST_POSTGRES_BIN=%q SERVICES_DIR=%q\n' "$data/cert.pem" "$(postgres_bin)" "$data"
}

start() { fetch; make_certificate; for service in ${1:-postgres kafka}; do "start_$service"; done; }
stop() { for service in ${1:-kafka postgres}; do "stop_$service"; done; }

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
