# shellcheck shell=bash
# Puts lipcue and utils/ on the PATH. Set LIPCUE_ENV to use a Python environment of your own.
lipcue_path_sh=${BASH_SOURCE[0]:-$0} # zsh names a sourced file in $0
[[ ${LIPCUE_ROOT:-} == /* && $LIPCUE_ROOT/path.sh -ef $lipcue_path_sh ]] ||
  LIPCUE_ROOT=$(dirname "$(readlink -f "$lipcue_path_sh")")
lipcue_paths=${LIPCUE_ENV:-$LIPCUE_ROOT/.venv}/bin:$LIPCUE_ROOT/utils
[[ $PATH == "$lipcue_paths":* ]] || PATH=$lipcue_paths:$PATH
LIPCUE_KALDI=${LIPCUE_KALDI:-$LIPCUE_ROOT/.kaldi} # where utils/setup_kaldi.sh installs
# A recipe's own front ends, transforms and networks.
if [[ -d $LIPCUE_ROOT/local/plugins && :${LIPCUE_PLUGINS:-}: != *:"$LIPCUE_ROOT/local/plugins":* ]]; then
  export LIPCUE_PLUGINS=$LIPCUE_ROOT/local/plugins${LIPCUE_PLUGINS:+:$LIPCUE_PLUGINS}
fi
export LIPCUE_ROOT LIPCUE_KALDI PATH LC_ALL=C PYTHONUTF8=1 PYTHONUNBUFFERED=1
