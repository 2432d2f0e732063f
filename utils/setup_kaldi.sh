#!/usr/bin/env bash
# Installs Kaldi and its Python bindings, kalpy, from conda-forge (1.6 GB), for --engine kaldi.
# They go to .kaldi beside path.sh, or to $LIPCUE_KALDI. It needs micromamba, mamba or conda.
set -euo pipefail
if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  sed -n '2,3s/^# //p' "$0"
  exit
fi
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh"
"$LIPCUE_KALDI/bin/python" -I -c 'import _kalpy' 2>/dev/null && exit

if [[ -e $LIPCUE_KALDI && ! -d $LIPCUE_KALDI/conda-meta ]]; then
  echo "$0: $LIPCUE_KALDI is not a conda environment; remove it, or set LIPCUE_KALDI" >&2
  exit 1
fi
conda=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "$0: install micromamba, mamba or conda first" >&2
  exit 1
}
# Creating would replace an environment that holds other things.
if [[ -e $LIPCUE_KALDI ]]; then action=install; else action=create; fi
"$conda" "$action" --yes --quiet --prefix "$LIPCUE_KALDI" --override-channels \
  --channel conda-forge 'kaldi=5.5.1172=cpu*' kalpy=0.9.0 python=3.13 # its newest
