#!/usr/bin/env bash
# Make a lang directory from a Kaldi dict directory.
# See --help. The code is in lipcue/cli/data/prepare_lang.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
