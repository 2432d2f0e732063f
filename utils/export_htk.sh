#!/usr/bin/env bash
# Export a GMM-HMM as HTK's multi-stream MMF, `hmmdefs`, with its `tiedlist`.
# See --help. The code is in lipcue/cli/exchange/export_htk.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
