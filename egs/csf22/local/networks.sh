# shellcheck shell=bash
# The systems that use networks. They follow those of local/hmms.sh.
: "${conf:?}" "${data:?}" "${exp:?}"

# tandem_systems: the paper's S3 and Sre, in a free phone loop. Needs tri_resync.
tandem_systems() {
  local ali=$exp/tri_resync_ali
  steps/align.sh "$data/train_resync" "$data/lang" "$exp/tri_resync" "$ali"
  steps/train_tandem.sh "$data/train_points" "$data/lang" "$ali" "$exp/tandem"
  for_sets _points _tandem_raw steps/transform.sh "$exp/tandem"
  for_sets _tandem_raw _tandem steps/resync.sh
  train_triphones tri_tandem_raw "$data/train_tandem_raw" "$ali" --config "$conf/tandem_hmm.conf"
  train_triphones tri_tandem "$data/train_tandem" "$ali" --config "$conf/tandem_hmm.conf"
  evaluate tri_tandem_raw _tandem_raw "$data/lang"
  evaluate tri_tandem _tandem "$data/lang"
}

# phone_lm ORDER: exp/lmORDER, from the labels that are in neither dev nor test.
phone_lm() {
  steps/train_lm.sh --order "$1" "$data/local/lm_text" "$data/lang" "$exp/lm$1"
}

# best_gmm: tandem features with a joint stream, measured leads, LDA+MLLT and a phone trigram.
best_gmm() {
  local ali=$exp/tri_tandem_ali set
  steps/align.sh "$data/train_tandem" "$data/lang" "$exp/tri_tandem" "$ali"
  steps/train_tandem.sh --config "$conf/joint.conf" "$data/train_points" "$data/lang" "$ali" \
    "$exp/joint"
  for_sets _points _joint steps/transform.sh "$exp/joint"
  steps/resync.sh --shift auto "$data/train_joint" "$data/train_joint_auto"
  for set in dev test; do
    steps/resync.sh --shift "$data/train_joint_auto" "$data/${set}_joint" "$data/${set}_joint_auto"
  done
  steps/train_lda.sh --config "$conf/lda.conf" "$data/train_joint_auto" "$exp/tri_tandem" "$ali" \
    "$exp/lda"
  for_sets _joint_auto _lda steps/transform.sh "$exp/lda"
  train_triphones best_gmm "$data/train_lda" "$ali" --config "$conf/tandem_hmm.conf" --deltas 0
  phone_lm 3
  evaluate best_gmm _lda "$data/lang" --lm "$exp/lm3/lm.arpa"
}

# network_systems: nnet, with a phone 5-gram; and in decode_SET_loop, with no language model.
network_systems() {
  steps/train_nnet.sh --config "$conf/nnet.conf" --dev "$data/dev_points" \
    "$data/train_points" "$data/lang" "$exp/nnet"
  phone_lm 5
  evaluate nnet _points "$data/lang" --lm "$exp/lm5/lm.arpa"
  variant=_loop evaluate nnet _points "$data/lang"
}

# best_system: nnet, unless best_gmm is significantly better on dev.
best_system() {
  steps/choose_best.sh "$exp/best_gmm" "$exp/nnet" "$exp/best"
}
