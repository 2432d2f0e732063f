# shellcheck shell=bash
# The systems. Each is trained on phones, and decodes words.
: "${conf:?}" "${data:?}" "${exp:?}" "${sets:?}"

# decode_words SYSTEM FEATURES: decodes data/SET_words$FEATURES, for each of $sets.
decode_words() {
  local set
  for set in $sets; do
    steps/decode.sh --confidences true "$exp/$1/graph" "$data/${set}_words$2" "$exp/$1/decode_$set"
  done
}

# calibrate MODEL: fits the confidences on dev.
calibrate() {
  steps/tune.sh --config "$conf/search.conf" "$1" "$1/graph" "$data/dev_words" "$1/graph/tuning"
}

# network_system: exp/nnet, which has never met the second cuer.
network_system() {
  local model=$exp/nnet
  steps/train_nnet.sh --config "$conf/nnet.conf" --dev "$data/dev" "$data/train" "$data/lang" "$model"
  steps/mkgraph.sh --lm "$exp/lm_everyday" "$data/lang_words" "$model" "$model/graph"
  calibrate "$model"
  decode_words nnet ''
  steps/decode.sh --confidences true --units phones "$model/graph" "$data/cuer2" "$model/decode_cuer2"
  steps/decode.sh --confidences true "$model/graph" "$data/cuer2_words" "$model/decode_cuer2_words"
}

# shipped_system: exp/french, and exp/packed/french.tar.xz for src/lipcue/models.
shipped_system() {
  steps/adapt.sh --leads false --check-transcripts false \
    "$data/both" "$data/lang" "$exp/nnet" "$exp/both"
  python local/round_model.py "$exp/both" "$exp/french"
  calibrate "$exp/french"
  decode_words french ''
  python local/pack_model.py "$exp/french" "$exp/packed"
}

# second_cuer_folds: exp/nnet enrolled on some of that cuer's sentences, or trained as exp/french is.
second_cuer_folds() {
  local words=(--words "$data/cuer2_words") count
  for count in 10 40; do
    steps/cross_validate.sh "${words[@]}" --sentences $count \
      "$data/cuer2" "$data/lang" "$exp/nnet" "$exp/enrolled_$count"
  done
  steps/cross_validate.sh "${words[@]}" --cuer cuer2 --check-transcripts false \
    "$data/both" "$data/lang" "$exp/nnet" "$exp/french_folds"
}

# point_features SET...: data/SET_points, which keep all that is particular to the cuer.
point_features() {
  local set
  for set; do
    steps/make_cue_feats.sh --config "$conf/untimed.conf" "$data/local/$set" "$data/${set}_points"
  done
}

# triphone_system: exp/tri_resync, as in egs/csf22.
triphone_system() {
  local set hmm=(--config ../csf22/conf/hmm.conf) model=$exp/tri_resync
  point_features train {dev,test}_words
  steps/train_pca.sh --config ../csf22/conf/pca.conf "$data/train_points" "$exp/pca"
  for set in train {dev,test}_words; do
    steps/transform.sh "$exp/pca" "$data/${set}_points" "$data/${set}_pca"
    steps/resync.sh "$data/${set}_pca" "$data/${set}_resync"
  done
  steps/train_mono.sh "${hmm[@]}" --gaussians 600 "$data/train_resync" "$data/lang" "$exp/mono"
  steps/align.sh "$data/train_resync" "$data/lang" "$exp/mono" "$exp/mono_ali"
  steps/train_tri.sh "${hmm[@]}" 1500 6000 "$data/train_resync" "$data/lang" "$exp/mono_ali" "$model"
  steps/mkgraph.sh --lm "$exp/lm" "$data/lang_words" "$model" "$model/graph"
  steps/tune.sh --config "$conf/tri_search.conf" "$model" "$model/graph" "$data/dev_words_resync" \
    "$model/graph/tuning"
  decode_words tri_resync _resync
}

# network_folds: exp/folds/N, from two networks and a lexicon that never met the fold's sentences.
network_folds() {
  local list fold
  point_features train train_words
  for list in "$data"/local/folds/*; do
    fold=$exp/folds/${list##*/}
    utils/subset_data_dir.sh --utt-list "$list/train" "$data/train_points" "$fold/train"
    utils/subset_data_dir.sh --utt-list "$list/held_out" "$data/train_words_points" \
      "$fold/held_out"
    steps/make_lexicon.sh --words "$data/train_words" --phones "$fold/train" \
      "$data/text" "$data/lang" "$fold/lang"
    steps/train_nnet.sh --networks 2 --epochs 80 "$fold/train" "$data/lang" "$fold/nnet"
    steps/mkgraph.sh --lm "$exp/lm" "$fold/lang" "$fold/nnet" "$fold/nnet/graph"
    steps/decode.sh "$fold/nnet/graph" "$fold/held_out" "$fold/nnet/decode_held_out"
  done
}
