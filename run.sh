#!/usr/bin/env bash
# The pipeline of Liu et al. (2019), from video to phones, on a simulated cuer. It needs no corpus
# and no model. `--true-positions true` gives all eight columns of the paper's Fig. 6.

sentences=120        # N: size of the simulated corpus
phone_times=audio    # TEXT: where the networks' labels get their times: audio, mlf or visual
baseline=pca         # TEXT: features to compare with the networks': pca or dct
leads=position=140,shape=60 # TEXT: ms by which the hand is taken to lead the lips
true_positions=false # BOOL: repeat the tandem systems with the hand's true path
leaves=300           # N: most tied states of a triphone system
gaussians=600        # N: its Gaussians, for each stream

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"
# shellcheck source=local/paper.sh
. local/paper.sh
corpus=$work_dir/corpus

if at_stage 0 "simulated video, sound and labels"; then
  steps/simulate_video.sh --config "$conf/cuer.conf" --sentences "$sentences" "$corpus"
  import_corpus --audio-dir "$corpus/audio" "$corpus/video" "$corpus/phones.mlf"
fi

at_stage 1 "hand tracking and regions of interest" && make_regions
at_stage 2 "baseline: HMMs on $baseline features" && baseline_systems
at_stage 3 "phone times, from $phone_times" && find_phone_times
at_stage 4 "the hand's leads (Fig. 4)" && plot_leads
at_stage 5 "networks" && train_networks
at_stage 6 "tandem HMMs" && tandem_systems

if $true_positions && at_stage 7 "the same with true hand positions"; then
  with_true_positions --positions "$corpus/positions"
fi

write_results
write_report
