#!/usr/bin/env bash
# Make plain text ready for a lexicon and a language model.
# See --help. The code is in lipcue/cli/decoding/prepare_text.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
