#!/usr/bin/env bash
# Cued Speech recognition on CSF22's landmarks.

corpus=       # PATH: the corpus (default: download it)
source_fps=30 # TEXT: frame rate of the recordings, which the files do not state
image_width=  # N: likewise their width (default: the face tells the image's shape)
image_height= # N: likewise their height
splits=0      # N: also run the paper's protocol on this many random splits; it has 10

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"
# shellcheck source=egs/csf22/local/hmms.sh
. local/hmms.sh
# shellcheck source=egs/csf22/local/networks.sh
. local/networks.sh
# shellcheck source=egs/csf22/local/kaldi.sh
. local/kaldi.sh

if at_stage 0 "data"; then
  if [[ -z $corpus ]]; then
    corpus=$work_dir/corpus/csf22
    utils/fetch_corpus.sh https://github.com/boubacar-sow/CuedSpeechRecognition \
      b5e0bd4645760ded45ce7b4c447455990d33954d "$corpus" \
      data/mediapipe_{train,test}_coordinates data/{train,val,test}_labels
  fi
  python local/prepare_data.py "$corpus" "$data/local"
  utils/prepare_lang.sh "$data/local/dict" "$data/lang"
fi

if at_stage 1 "features"; then
  for set in train dev test; do
    steps/make_cue_feats.sh --source-fps "$source_fps" ${image_width:+--source-width "$image_width"} \
      ${image_height:+--source-height "$image_height"} "$data/local/$set" "$data/${set}_points"
  done
  make_streams
fi

at_stage 2 "monophones and triphones, raw and resynchronised" && paper_systems
at_stage 3 "tandem systems" && tandem_systems
at_stage 4 "leads measured from the data" && measured_leads
at_stage 5 "each stream alone, and in pairs" && stream_systems
at_stage 6 "the best GMM" && best_gmm
at_stage 7 "sequence networks" && network_systems
at_stage 8 "the best system" && best_system
at_stage 9 "training through Kaldi's bindings" && kaldi_system

if ((splits)) && at_stage 10 "random splits"; then
  utils/combine_data.sh "$data"/{train,dev,test}_points "$data/all_points"
  steps/repeat_splits.sh --splits "$splits" local/one_split.sh "$data/all_points" "$exp/splits"
fi

write_results
write_report
