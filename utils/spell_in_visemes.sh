#!/usr/bin/env bash
# Copy a data directory with its transcripts in visemes. The copy points to the same archives.
# See --help. The code is in lipcue/cli/visemes/spell_in_visemes.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
