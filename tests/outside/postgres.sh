#!/usr/bin/env bash
# A throwaway PostgreSQL on loopback, for tests and benchmarks.
#
#     export PGDATA=$(mktemp -d)/data
#     address=$(tests/outside/postgres.sh start [SETTING=VALUE...])
#     tests/outside/postgres.sh create DATABASE
#     tests/outside/postgres.sh restart|stop
#
# It uses the programs in POSTGRES_BIN, or else installs conda-forge's under target/ci.
set -euo pipefail

if [[ -z ${POSTGRES_BIN:-} ]]; then
    prefix=$(cd "$(dirname "$0")/../.." && pwd)/target/ci/postgres
    POSTGRES_BIN=$prefix/bin
    [[ -x $POSTGRES_BIN/pg_ctl ]] || micromamba create -y -q -p "$prefix" -c conda-forge postgresql >&2
fi

# PostgreSQL refuses to run as root, which in a user namespace is an ordinary user.
run() {
    local as=()
    ((EUID)) || as=(unshare --map-user=1000 --map-group=1000)
    "${as[@]}" "$POSTGRES_BIN/$1" "${@:2}" >/dev/null
}

case $1 in
start)
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    run initdb --username=tester --auth=trust --encoding=UTF8 --no-sync
    printf '%s\n' "port=$port" "listen_addresses='127.0.0.1'" "unix_socket_directories=''" "${@:2}" \
        >>"$PGDATA/postgresql.conf"
    printf '%s\n' 'host all tester 127.0.0.1/32 trust' 'host all all 127.0.0.1/32 scram-sha-256' \
        >"$PGDATA/pg_hba.conf"
    run pg_ctl start --log="$PGDATA/log"
    echo "postgres://tester@127.0.0.1:$port"
    ;;
create) run createdb --host=127.0.0.1 --port="$(sed -n 4p "$PGDATA/postmaster.pid")" --username=tester "$2" ;;
# Without a clean shutdown, as in a crash.
restart) run pg_ctl restart --mode=immediate --log="$PGDATA/log" ;;
stop) run pg_ctl stop --mode=immediate ;;
esac
