#!/usr/bin/env bash
# Make a lang directory whose words are the visemes of a phone-to-viseme table.
# See --help. The code is in lipcue/cli/visemes/prepare_viseme_lang.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
