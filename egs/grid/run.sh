#!/usr/bin/env bash
# Lipreading on GRID: Rogozan and Deléglise's viseme systems, and then words.

corpus=      # PATH: the corpus (default: download it)
talkers=s1   # TEXT: to train on, with commas between them, or all
held_out=    # TEXT: talkers of the corpus to leave out, and score the word models on
visemes=13   # N: classes of the viseme map
thirds=false # BOOL: also run the viseme systems at the paper's size: 200 utterances in thirds
others=      # PATH: clips of other talkers, laid out like the corpus, to score the word models on

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"
grammar="$conf/grammar.txt"
# shellcheck source=egs/grid/local/visemes.sh
. local/visemes.sh
# shellcheck source=egs/grid/local/word_gmm.sh
. local/word_gmm.sh
[[ -z $held_out || ($corpus && -z $others) ]] || fail "--held-out needs --corpus, and no --others"

if at_stage 0 "data"; then
  if [[ -z $corpus ]]; then
    corpus=$work_dir/corpus/grid
    utils/fetch_corpus.sh https://github.com/TVR28/LipNet \
      7cdd534e95aa989d9ce61c8739c64563bc496d01 "$corpus" data/s1 data/alignments/s1
  fi
  python local/prepare_data.py "--talkers=$talkers" ${held_out:+"--held-out=$held_out"} \
    "$corpus" "$conf/grammar.txt" "$data/local"
  utils/prepare_lang.sh --chart none "$data/local/dict" "$data/lang"
fi

if at_stage 1 "mouth pictures and lip geometry"; then
  for set in train dev test; do steps/make_mouth_feats.sh "$data/local/$set" "$data/$set"; done
  for_sets '' _lips steps/select_feats.sh --streams inner_lips --fps 50
fi

if at_stage 2 "phone times, from the sound"; then
  for set in train_words train dev; do
    steps/make_mfcc.sh "$data/local/$set" "$data/${set}_audio"
  done
  utils/prepare_lang.sh --chart none --silence-at-ends 0 "$data/local/dict" "$data/lang_cut"
  steps/train_mono.sh --deltas 2 --passes 12 "$data/train_words_audio" "$data/lang_cut" "$exp/audio"
  for set in train dev; do
    steps/align.sh "$data/${set}_audio" "$data/lang" "$exp/audio" "$exp/audio_ali_$set"
  done
  steps/compare_times.sh "$data/local/words.ctm" "$exp/audio_ali_dev/words.ctm" "$exp/boundaries"
fi
lang=$data/lang times=$exp/audio_ali_train

if at_stage 3 "visemes; edit exp/visemes/visemes.txt to use your own"; then
  steps/train_visemes.sh --classes "$visemes" "$data/train_lips" "$lang" "$times" "$exp/visemes"
fi

if at_stage 4 "the viseme HMM, the networks and their hybrids"; then
  viseme_systems "$lang"
fi

if at_stage 5 "word_gmm: triphones on LDA and MLLT"; then
  fine_features
  train_word_gmm "$lang" "$exp/audio" "$times" 600 2500
  evaluate word_gmm _lda "$lang" --grammar "$conf/grammar.txt"
fi

if at_stage 6 "best: a network over the mouth video"; then
  steps/train_mouth_net.sh "$data/train" "$exp/word_gmm" "$times" "$exp/best"
  evaluate best '' "$lang" --grammar "$conf/grammar.txt"
fi

if $thirds && at_stage 7 "the viseme systems on 200 utterances"; then
  viseme_systems_in_thirds "$lang" "$times" --classes "$visemes"
fi

if [[ -n $others$held_out ]] && at_stage 8 "other talkers"; then
  python local/other_talkers.py "--talkers=${held_out:-all}" "${others:-$corpus}" \
    "$data/local/train" "$data/local_others"
  for system in word_gmm best; do
    steps/make_feats.sh "$exp/$system" "$data/local_others" "$data/others_$system"
    steps/decode.sh --confidences true "$exp/$system/graph" "$data/others_$system" \
      "$exp/$system/decode_others"
  done
fi

write_results
write_report
