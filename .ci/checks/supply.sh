#!/usr/bin/env bash
# The licences and sources of every dependency, and the release workflow.
set -euo pipefail

tools=$PWD/target/ci/supply
[ -x "$tools/bin/cargo-deny" ] ||
    micromamba create -y -q -p "$tools" -c conda-forge cargo-deny actionlint shellcheck
PATH=$tools/bin:$PATH

cargo deny --locked check licenses sources
actionlint .github/workflows/*.yml
