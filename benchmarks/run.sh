#!/usr/bin/env bash
# usage: benchmarks/run.sh NAME [ARGUMENT...]
# Sets lipcue up and runs benchmarks/NAME.py, which times our steps beside a peer's. Give it --help.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
if [[ ! -f $here/${1:-}.py ]]; then
  sed -n '2,3s/^# //p' "$0"
  grep -l __main__ "$here"/*.py | while read -r file; do
    printf '  %-18s%s\n' "$(basename "$file" .py)" "$(sed -n '1s/"""//gp' "$file")"
  done
  [[ ${1:-} == -h || ${1:-} == --help ]]
  exit
fi
"$here/../utils/setup.sh"
# shellcheck source=path.sh
. "$here/../path.sh"
exec python "$here/$1.py" "${@:2}"
