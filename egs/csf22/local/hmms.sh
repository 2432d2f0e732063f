# shellcheck shell=bash
# The HMM systems on principal components, for run.sh and for each random split.
: "${conf:?}" "${data:?}" "${exp:?}"

# make_streams: data/SET and data/SET_resync, from the points in data/SET_points.
make_streams() {
  steps/train_pca.sh --config "$conf/pca.conf" "$data/train_points" "$exp/pca"
  for_sets _points '' steps/transform.sh "$exp/pca"
  for_sets '' _resync steps/resync.sh
}

# train_triphones SYSTEM TRAIN ALI [OPTION...]
train_triphones() {
  steps/train_tri.sh --config "$conf/hmm.conf" "${@:4}" 1500 6000 "$2" "$data/lang" "$3" "$exp/$1"
}

# train_hmms NAME FEATURES [OPTION...]: mono_NAME and tri_NAME, on data/train$FEATURES.
train_hmms() {
  local name=$1 train=$data/train$2
  shift 2
  steps/train_mono.sh --config "$conf/hmm.conf" --gaussians 600 "$@" \
    "$train" "$data/lang" "$exp/mono_$name"
  steps/align.sh "$train" "$data/lang" "$exp/mono_$name" "$exp/mono_${name}_ali"
  train_triphones "tri_$name" "$train" "$exp/mono_${name}_ali" "$@"
}

# paper_systems: monophones and triphones in a free phone loop, without and with the shift.
paper_systems() {
  train_hmms raw ''
  train_hmms resync _resync
  local context
  for context in mono tri; do
    evaluate "${context}_raw" '' "$data/lang"
    evaluate "${context}_resync" _resync "$data/lang"
  done
}

# measured_leads: tri_auto, which is tri_resync with this cuer's own leads.
measured_leads() {
  steps/resync.sh --shift auto "$data/train" "$data/train_auto"
  steps/resync.sh --shift "$data/train_auto" "$data/dev" "$data/dev_auto"
  steps/resync.sh --shift "$data/train_auto" "$data/test" "$data/test_auto"
  train_hmms auto _auto
  evaluate tri_auto _auto "$data/lang"
}

# stream_systems: tri_resync on each stream alone and on each pair, from the same first alignment.
stream_systems() {
  local system name lips shape position
  for system in lips:1,0,0 shape:0,1,0 position:0,0,1 \
    lips_shape:.5,.5,0 lips_position:.67,0,.33 shape_position:0,.67,.33; do
    IFS=:, read -r name lips shape position <<<"$system"
    train_triphones "only_$name" "$data/train_resync" "$exp/mono_resync_ali" \
      --stream-weights "lips=$lips,shape=$shape,position=$position"
    evaluate "only_$name" _resync "$data/lang"
  done
}
