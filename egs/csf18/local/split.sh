#!/usr/bin/env bash
# One random split, for run.sh: everything that is fitted is fitted again.

phone_times= # TEXT: as in run.sh
baseline=    # TEXT: as in run.sh
leads=       # TEXT: as in run.sh
leaves=      # N: as in run.sh
gaussians=   # N: as in run.sh

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/../utils/recipe.sh"
corpus_data=${work_dir%/exp/*}/data
# shellcheck source=local/paper.sh
. local/paper.sh
sets='test'

[[ $phone_times != visual ]] || baseline_systems
find_phone_times
train_networks
tandem_systems
