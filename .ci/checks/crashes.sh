#!/usr/bin/env bash
# Breaks every durable write, kills commands at random, and fills the disk.
set -euo pipefail

tools=target/ci/crashes
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet 'psycopg[binary]'

# In a mount namespace of its own, where it can make a small disk without being root.
unshare --map-root-user --mount "$tools/bin/python" tests/outside/crashes.py target/debug/agentbank
