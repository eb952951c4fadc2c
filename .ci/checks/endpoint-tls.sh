#!/usr/bin/env bash
# Calls a mock endpoint over TLS, with certificates that openssl makes.
set -euo pipefail

python3 tests/outside/endpoint_tls.py target/debug/agentbank
