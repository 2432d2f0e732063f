#!/usr/bin/env bash
# Estimate a Kneser-Ney n-gram model, and write it as LM/lm.arpa.
# See --help. The code is in lipcue/cli/decoding/train_lm.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
