#!/usr/bin/env bash
# Export a GMM-HMM for Kaldi's programs: `tree`, a .mdl for each stream, and a lexicon.
# See --help. The code is in lipcue/cli/exchange/export_kaldi.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
