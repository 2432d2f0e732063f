#!/usr/bin/env bash
# Sets lipcue up and runs the quick tests. Arguments go to pytest: `-m slow` selects the others.
set -euo pipefail
cd "$(dirname "$0")/.."
utils/setup.sh tests/requirements.txt
# shellcheck source=path.sh
. ./path.sh
export OMP_NUM_THREADS=1 # each core runs its own tests
exec python -m pytest --numprocesses auto --dist worksteal -m 'not slow' "$@"
