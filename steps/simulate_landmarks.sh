#!/usr/bin/env bash
# Simulate a cuer's landmark files, with known phone times and leads.
# See --help. The code is in lipcue/cli/data/simulate_landmarks.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
