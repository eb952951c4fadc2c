#!/usr/bin/env bash
# Tries the server's TLS with curl, and its API with inputs that schemathesis generates.
set -euo pipefail

tools=$PWD/target/ci/schemathesis
program=${AGENTBANK:-$PWD/target/debug/agentbank}
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet 'schemathesis>=4,<5'

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
cd "$work"
export AGENTBANK_HOME=$work/home AGENTBANK_BANK=$work/bank AGENTBANK_LOG=warn
"$program" init >/dev/null 2>&1
token=$("$program" user add sam --role steward 2>/dev/null)

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost \
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null
mkfifo address
"$program" serve --listen 127.0.0.1:0 --tls-cert cert.pem --tls-key key.pem \
    --requests-per-minute 100000 >address &
read -r url <address

curl --silent --fail --noproxy '*' --cacert cert.pem --dump-header headers --output /dev/null \
    --json "{\"token\": \"$token\"}" "$url/api/v1/sign-in"
grep -q '^set-cookie: __Host-.*; Secure' headers
grep -q '^strict-transport-security' headers

# Revoking goes last, since it may end the token in use.
for which in --exclude-method --include-method; do
    NO_PROXY=127.0.0.1 "$tools/bin/schemathesis" run "$url/api/v1/openapi.json" "$which" DELETE \
        --tls-verify cert.pem --header "Authorization: Bearer $token" \
        --checks not_a_server_error,response_schema_conformance \
        --phases fuzzing --max-examples 15 --seed 1 --request-timeout 60 --suppress-health-check all
done
