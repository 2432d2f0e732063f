# shellcheck shell=bash
# Sourced by each script in steps/ and utils/: runs the lipcue tool of the script's name.
# shellcheck source=path.sh
. "${BASH_SOURCE[0]%/*}/../path.sh"
if ! command -v lipcue >/dev/null; then
  echo "$0: lipcue is not set up; run utils/setup.sh first" >&2
  exit 1
fi
tool=${0##*/}
LIPCUE_STEP=$0 exec lipcue "${tool%.sh}" "$@"
