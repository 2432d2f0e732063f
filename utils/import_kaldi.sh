#!/usr/bin/env bash
# Import a Kaldi data directory, saying how the columns of its feats.scp divide into streams.
# See --help. The code is in lipcue/cli/exchange/import_kaldi.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
