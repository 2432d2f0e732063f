#!/usr/bin/env bash
# Adapt a trained model, GMM or network, to a few minutes of another cuer's labelled data.
# See --help. The code is in lipcue/cli/training/adapt.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
