#!/usr/bin/env bash
# usage: utils/setup.sh [REQUIREMENTS...]
# Makes the checkout's own Python environment, .venv, from requirements.txt and any further such
# files. It needs Python 3.14 (set PYTHON to choose one), and does nothing once current.
set -euo pipefail
root=$(cd -P "$(dirname "$0")" && cd .. && pwd)
environment=$root/.venv
if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  sed -n '2,4s/^# //p' "$0"
  exit
fi
# A recipe from `lipcue new`, or LIPCUE_ENV, names an environment that is not ours to change.
[[ -f $root/requirements.txt && -z ${LIPCUE_ENV:-} ]] || exit 0

version=$(<"$root/.python-version")
pip=("$environment/bin/python" -m pip install --quiet --disable-pip-version-check)

# once MARK WANTED COMMAND...: runs the command, unless the mark says that it was run for the same.
once() {
  local mark=$environment/$1 wanted=$2
  shift 2
  is_current() { [[ -f $mark && $(<"$mark") == "$wanted" ]]; }
  is_current && return
  mkdir -p "$environment"
  exec 9>"$environment/lock"
  flock 9 2>/dev/null || true # not every machine or file system has it
  is_current && return
  "$@"
  echo "$wanted" >"$mark"
}

is_our_python() {
  [[ $("$1" -c 'import ensurepip, platform; print(platform.python_version())' 2>/dev/null) == "$version".* ]]
}

install_lipcue() {
  local python
  for python in ${PYTHON:-"python$version" python3} ''; do
    if [[ -z $python ]]; then
      echo "$0: no Python $version with venv and pip was found; install it, or set PYTHON" >&2
      exit 1
    fi
    is_our_python "$python" && break
  done
  echo "Setting up $environment. This takes a few minutes, once." >&2
  # `venv` would leave another Python's links in place.
  is_our_python "$environment/bin/python" || rm -rf "${environment:?}"/{bin,lib,installed*}
  "$python" -m venv "$environment"
  "${pip[@]}" --only-binary :all: --no-binary docopt,minisom -r "$root/requirements.txt"
  "${pip[@]}" --no-deps --no-build-isolation --editable "$root"
  "$environment/bin/python" -m lipcue compile
}

once installed "$(echo "$root $version" && cat "$root"/{requirements.txt,pyproject.toml})" install_lipcue
for file in "$@"; do
  once "installed-${file//\//-}" "$(echo "$root" && cat "$file")" "${pip[@]}" -r "$file"
done
