#!/usr/bin/env bash
# Build a decoding graph: a free loop of the lexicon's words, an n-gram model or a grammar.
# See --help. The code is in lipcue/cli/decoding/mkgraph.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
