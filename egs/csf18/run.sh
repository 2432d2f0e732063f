#!/usr/bin/env bash
# The experiment of Liu et al. (2019) on CSF18. It has not been run on the real corpus: see README.md.

corpus=            # PATH: the download, if --video-dir is not given
video_dir=         # PATH: a video or a folder of images for each entry of the MLF, at any depth
audio_dir=         # PATH: a sound file for each (default: each video's own sound)
mlf=               # PATH: the phone labels
ipa=               # PATH: `SYMBOL IPA` lines, for the MLF's symbols that are not IPA
silences=          # TEXT: the MLF's labels that are no phone (default: the usual ones)
positions=         # PATH: folder of true fingertip positions, for the second half of Fig. 6
face=mesh          # TEXT: how to find the mouth: mesh, or colour, which needs no model
hand=background    # TEXT: what follows the hand: background, as in the paper, or landmarks
phone_times=audio  # TEXT: where the networks' labels get their times: audio, mlf or visual
baseline=pca       # TEXT: features to compare with the networks': pca or dct
leads=position=140,shape=60 # TEXT: ms by which the hand is taken to lead the lips
leaves=1000        # N: most tied states of a triphone system
gaussians=4000     # N: its Gaussians, for each stream
splits=10          # N: random splits to average, as in the paper; 0 for none

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"
# shellcheck source=local/paper.sh
. local/paper.sh

if at_stage 0 "data"; then
  [[ -n ${video_dir:=$corpus} && -n $mlf ]] || fail "give --video-dir and --mlf; see README.md"
  import_corpus ${audio_dir:+--audio-dir "$audio_dir"} ${ipa:+--ipa "$ipa"} \
    ${silences:+--silences "$silences"} "$video_dir" "$mlf"
fi

at_stage 1 "hand tracking and regions of interest" && make_regions --face "$face" --hand "$hand"
at_stage 2 "baseline: HMMs on $baseline features" && baseline_systems
at_stage 3 "phone times, from $phone_times" && find_phone_times
at_stage 4 "the hand's leads (Fig. 4)" && plot_leads
at_stage 5 "networks" && train_networks
at_stage 6 "tandem HMMs" && tandem_systems

if [[ -n $positions ]] && at_stage 7 "the same with true hand positions"; then
  with_true_positions --face "$face" --hand "$hand" --positions "$positions"
fi

if ((splits)) && [[ $sets == *test* ]] && at_stage 8 "$splits random splits"; then
  experiment="local/split.sh --phone-times $phone_times --baseline $baseline"
  experiment+=" --leads '$leads' --leaves $leaves --gaussians $gaussians"
  steps/repeat_splits.sh --splits "$splits" "$experiment" "$data/regions" "$exp/splits"
  [[ -z $positions ]] || steps/repeat_splits.sh --splits "$splits" "$experiment" \
    "$work_dir/true_positions/data/regions" "$exp/splits_true_positions"
fi

write_results
write_report
