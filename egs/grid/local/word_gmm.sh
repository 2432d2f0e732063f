# shellcheck shell=bash
# Triphones on LDA and MLLT, in two rounds.
: "${conf:?}" "${data:?}" "${exp:?}"

# fine_features: data/SET_fine, the mouth's principal components at the sound's frame rate.
fine_features() {
  steps/train_pca.sh --dimensions mouth=40 "$data/train" "$exp/pca"
  for_sets '' _pca steps/transform.sh "$exp/pca"
  for_sets _pca _fine steps/select_feats.sh --fps 100 --subtract-mean true
}

# train_word_gmm LANG MODEL ALI LEAVES GAUSSIANS: exp/word_gmm, which reads data/SET_lda.
# ALI has the first phone times, from MODEL.
train_word_gmm() {
  local lang=$1 first=$data/train_first_lda mono=$exp/word_mono tri=$exp/word_tri
  local gmm=(--config "$conf/gmm.conf") size=("$4" "$5")
  steps/train_lda.sh --config "$conf/lda.conf" "$data/train_fine" "$2" "$3" "$exp/first_lda"
  steps/transform.sh "$exp/first_lda" "$data/train_fine" "$first"
  steps/train_mono.sh "${gmm[@]}" --long-silences true --gaussians $(($5 / 5)) \
    "$first" "$lang" "$mono"
  steps/align.sh "$first" "$lang" "$mono" "${mono}_ali"
  steps/train_tri.sh "${gmm[@]}" "${size[@]}" "$first" "$lang" "${mono}_ali" "$tri"
  steps/align.sh "$first" "$lang" "$tri" "${tri}_ali"

  steps/train_lda.sh --config "$conf/lda.conf" "$data/train_fine" "$tri" "${tri}_ali" "$exp/lda"
  for_sets _fine _lda steps/transform.sh "$exp/lda"
  steps/train_tri.sh "${gmm[@]}" "${size[@]}" "$data/train_lda" "$lang" "${tri}_ali" \
    "$exp/word_gmm"
}
