#!/usr/bin/env bash
# Make a lang directory with an open vocabulary, in the phones of another.
# See --help. The code is in lipcue/cli/decoding/make_lexicon.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
