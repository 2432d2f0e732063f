#!/usr/bin/env bash
# Join a viseme HMM and a network: the HMM finds the segments, and the network labels them.
# See --help. The code is in lipcue/cli/visemes/make_hybrid.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
