#!/usr/bin/env bash
# Times the turns of bayes among 100,000 commits. Exits with 1 if one takes over 100 ms.
set -euo pipefail
build=${FORGE_BUILD:-$(dirname "$0")/../../build}

"$build/tests/strategy/simulate" "$build/lib/forge/plugins/bisect-bayes.so" \
    --commits 100000 --merges .1 --stored-every 16 --noise .02 --seeds 5 "max_turn_ms<=100"
