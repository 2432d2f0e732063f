#!/usr/bin/env bash
# One of the random splits: refits the paper's six systems on the sets in WORK_DIR/data/local.

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/../utils/recipe.sh"
# shellcheck source=egs/csf22/local/hmms.sh
. local/hmms.sh
# shellcheck source=egs/csf22/local/networks.sh
. local/networks.sh

ln -sfn ../../../../data/lang "$data/lang" # the split is in exp/splits/N
for set in train dev test; do ln -sfn "local/$set" "$data/${set}_points"; done
sets='test'
make_streams
paper_systems
tandem_systems
