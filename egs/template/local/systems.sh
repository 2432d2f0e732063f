# shellcheck shell=bash
# The stages of run.sh that take several steps.
: "${conf:?}" "${data:?}" "${exp:?}" "${spelling:?}"
[[ " ${sets:-} " == *" dev "* ]] || fail "--sets must include dev, which chooses exp/best"

# resynchronise SHIFT: data/SET_resync. Leads are measured on train alone.
resynchronise() {
  local leads=$1 set
  if [[ $leads == auto ]] && ! can_measure_leads; then
    leads=position=140,shape=60
    echo "Using $leads: measuring leads takes 15 sentences and a cue for each phone." >&2
  fi
  steps/resync.sh --shift "$leads" "$data/train" "$data/train_resync"
  [[ $leads != auto ]] || leads=$data/train_resync
  for set in dev test; do
    steps/resync.sh --shift "$leads" "$data/$set" "$data/${set}_resync"
  done
}

# sound_leads: exp/shifts, the paper's Fig. 4, from the times of the phones in train's sound.
sound_leads() {
  steps/make_mfcc.sh "$data/local/train" "$data/train_audio"
  steps/train_mono.sh --config "$conf/audio.conf" "$data/train_audio" "$data/lang" "$exp/audio"
  steps/align.sh "$data/train_audio" "$data/lang" "$exp/audio" "$exp/audio_ali"
  steps/plot_shifts.sh "$data/train" "$data/lang" "$exp/audio_ali" "$exp/shifts"
}

# can_measure_leads: that takes 15 sentences, and a cue for each phone.
can_measure_leads() {
  [[ $spelling != own ]] && (($(wc -l <"$data/train/utt2spk") >= 15))
}

# hmm_systems NAME FEATURES: trains and scores mono_NAME and tri_NAME, on data/SET$FEATURES.
hmm_systems() {
  local train=$data/train$2 mono=$exp/mono_$1 count
  count=$(wc -l <"$train/utt2spk") # models grow with the corpus
  steps/train_mono.sh --config "$conf/hmm.conf" --gaussians $((100 + 2 * count)) \
    "$train" "$data/lang" "$mono"
  steps/align.sh "$train" "$data/lang" "$mono" "${mono}_ali"
  steps/train_tri.sh --config "$conf/hmm.conf" $((200 + 3 * count)) $((200 + 12 * count)) \
    "$train" "$data/lang" "${mono}_ali" "$exp/tri_$1"
  evaluate_with_lm "mono_$1" "$2"
  evaluate_with_lm "tri_$1" "$2"
}

# can_start_from_french: whether the cueing is French, not simulated, and little enough to adapt on.
can_start_from_french() {
  [[ -f $data/local/dict/cueing.txt ]] && (($(wc -l <"$data/local/train/utt2spk") <= 2000)) &&
    ! grep -qF "$data/simulated/" "$data/local/train/landmarks.scp"
}

# is_small: whether the test set is too small to say much.
is_small() {
  (($(cat "$data"/local/{train,dev,test}/utt2spk | wc -l) <= 200))
}

# adapted_system: exp/adapted. For sentences it keeps the shipped vocabulary, and adds the corpus's.
adapted_system() {
  local set model=$exp/adapted train=("$data/train_portable" "$data/lang")
  for set in train dev test; do
    steps/make_cue_feats.sh --config "$conf/untimed.conf" --config "$conf/hand.conf" --portable true \
      "$data/local/$set" "$data/${set}_portable"
  done
  if [[ ! -f $data/lang/language.txt ]]; then
    steps/adapt.sh --leads false --keep nothing "${train[@]}" french "$model"
    evaluate_with_lm adapted _portable
    return
  fi
  lipcue add-text french "$data/text" "$exp/french"
  steps/adapt.sh --leads false --keep graph "${train[@]}" "$exp/french" "$model"
  steps/tune.sh --config "$conf/words.conf" "$model" "$model/graph" "$data/dev_portable" \
    "$model/graph/tuning"
  for set in $sets; do
    steps/decode.sh --confidences true "$model/graph" "$data/${set}_portable" "$model/decode_$set"
  done
}

# adapted_folds BY: exp/adapted_folds, in which every recording is held out once.
adapted_folds() {
  utils/combine_data.sh "$data"/{train,dev,test}_portable "$data/all_portable"
  steps/cross_validate.sh --config "$conf/folds.conf" --by "$1" \
    "$data/all_portable" "$data/lang" french "$exp/adapted_folds"
}
