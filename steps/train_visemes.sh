#!/usr/bin/env bash
# Group phones into visemes with self-organising maps, one of consonants and one of vowels.
# See --help. The code is in lipcue/cli/visemes/train_visemes.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
