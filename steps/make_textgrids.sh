#!/usr/bin/env bash
# Write an alignment as Praat TextGrids, with tiers for phones, words, hand shapes and positions.
# See --help. The code is in lipcue/cli/exchange/make_textgrids.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
