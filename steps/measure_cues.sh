#!/usr/bin/env bash
# Annotate a set as `lipcue annotate` does, and sum up its leads and confusions for the report.
# See --help. The code is in lipcue/cli/cues/measure_cues.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
