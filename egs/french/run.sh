#!/usr/bin/env bash
# French words from Cued Speech: builds the shipped model, and scores it on known and unseen cuers.

corpora=        # PATH: folder that holds csf22/, cuer2/ and french/ (default: download them)
triphones=true  # BOOL: also train the paper's triphones
enrolment=true  # BOOL: also score on folds of the second cuer
folds=false     # BOOL: also score on three folds of CSF22's train, on which the search was chosen

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"
# shellcheck source=egs/french/local/systems.sh
. local/systems.sh

if [[ -z $corpora ]]; then
  corpora=$work_dir/corpus
  ((stage > 0)) || local/download.sh "$corpora"
fi

if at_stage 0 "data"; then
  cuer2=$corpora/cuer2
  [[ -d $cuer2/data ]] || cuer2=$corpora/csf22 # the published repository holds both cuers
  python ../csf22/local/prepare_data.py "$corpora/csf22" "$data/csf22"
  python local/prepare_data.py "$data/csf22" "$corpora/french/siwis" "$cuer2" \
    "$corpora/cuer2/stimuli/sentences/txt" "$data/local"
  utils/prepare_lang.sh "$data/local/dict" "$data/lang"
fi

if at_stage 1 "features"; then
  for set in train dev cuer2 {train,dev,test,cuer2}_words; do
    steps/make_cue_feats.sh --config "$conf/untimed.conf" --portable true \
      "$data/local/$set" "$data/$set"
  done
  utils/combine_data.sh "$data/train" "$data/cuer2" "$data/both"
fi

if at_stage 2 "the lexicon and the language models"; then
  # Train's sentences go too, so that they can weigh the sources and score the folds.
  steps/prepare_text.sh --held-out="$data"/local/{train,dev,test,cuer2}_words \
    --held-out "$data/local/everyday/text" \
    "$corpora"/french/CommonVoice-Data/data/{debats-assemblee-nationale,gutenberg,libretheatre} \
    "$data/text"
  steps/make_lexicon.sh --words "$data/local/train_words" --phones "$data/local/train" \
    "$data/text" "$data/lang" "$data/lang_words"
  steps/train_lm.sh --config "$conf/lm.conf" --dev "$data/local/train_words" \
    "$data/text" "$data/lang_words" "$exp/lm"
  steps/train_lm.sh --config "$conf/lm.conf" --dev "$data/local/everyday/text" \
    "$data/text" "$data/lang_words" "$exp/lm_everyday"
fi

at_stage 3 "sequence networks, on CSF22 alone" && network_system
$triphones && at_stage 4 "the paper's triphones" && triphone_system
$folds && at_stage 5 "folds of train" && network_folds
at_stage 6 "the shipped model, on both cuers" && shipped_system
$enrolment && at_stage 7 "folds of the second cuer" && second_cuer_folds

write_results
write_report
