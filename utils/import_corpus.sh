#!/usr/bin/env bash
# Check a folder of recordings and transcripts, and make its sets and its dict directory.
# See --help. The code is in lipcue/cli/data/import_corpus.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
