# shellcheck shell=bash
# The stages of Liu et al. (2019), for the simulated cuer and for CSF18.
: "${work_dir:?}" "${conf:?}" "${data:?}" "${exp:?}" "${leads:?}" "${leaves:?}" "${gaussians:?}"
[[ ${phone_times:-} =~ ^(audio|mlf|visual)$ ]] || fail "--phone-times takes audio, mlf or visual"
[[ ${baseline:-} =~ ^(pca|dct)$ ]] || fail "--baseline takes pca or dct"
imported=${corpus_data:=$data}/corpus
lang=$corpus_data/lang
times=$exp/times_$phone_times
[[ $phone_times != mlf ]] || times=$imported/times

# import_corpus [OPTION...] VIDEO_DIR MLF
import_corpus() {
  utils/import_recordings.sh "$@" "$imported"
  if [[ $phone_times == mlf && ! -f $times/phones.ctm ]]; then
    fail "the MLF lacks times; use --phone-times audio or visual"
  fi
  utils/prepare_lang.sh "$imported/dict" "$lang"
}

# make_regions [OPTION...]: nothing is fitted here, so it is done once and then split into sets.
make_regions() {
  steps/make_region_feats.sh --config "$conf/regions.conf" "$@" "$imported/all" "$data/regions"
  utils/make_sets.sh "$data/regions" "$data/local"
}

# transform_sets TRANSFORM FEATURES: data/SET$FEATURES, and its resynchronised twin.
transform_sets() {
  local set
  for set in train dev test; do
    steps/transform.sh "$1" "$data/local/$set" "$data/$set$2"
    steps/resync.sh --shift "$leads" "$data/$set$2" "$data/$set$2_resync"
  done
}

# hmm_systems NAME FEATURES: trains and scores mono_NAME and tri_NAME, with no language model.
hmm_systems() {
  local train=$data/train$2 mono=$exp/mono_$1
  steps/train_mono.sh --gaussians $((gaussians / 2)) "$train" "$lang" "$mono"
  steps/align.sh "$train" "$lang" "$mono" "${mono}_ali"
  steps/train_tri.sh "$leaves" "$gaussians" "$train" "$lang" "${mono}_ali" "$exp/tri_$1"
  evaluate "mono_$1" "$2" "$lang"
  evaluate "tri_$1" "$2" "$lang"
}

baseline_systems() {
  "steps/train_$baseline.sh" --config "$conf/$baseline.conf" "$data/local/train" "$exp/$baseline"
  transform_sets "$exp/$baseline" ''
  hmm_systems raw ''
  hmm_systems resync _resync
}

find_phone_times() {
  case $phone_times in
    audio)
      steps/make_mfcc.sh "$data/local/train" "$data/train_audio"
      steps/train_mono.sh --config "$conf/audio.conf" "$data/train_audio" "$lang" "$exp/audio"
      steps/align.sh "$data/train_audio" "$lang" "$exp/audio" "$times"
      ;;
    visual) steps/align.sh "$data/train_resync" "$lang" "$exp/tri_resync" "$times" ;;
  esac
}

plot_leads() {
  if [[ $phone_times == visual ]]; then
    echo "Left out: the visual model's times already assume the leads." >&2
  else
    steps/plot_shifts.sh "$data/train" "$lang" "$times" "$exp/shifts"
  fi
}

train_networks() {
  steps/train_tandem.sh --config "$conf/tandem.conf" --shift "$leads" \
    "$data/local/train" "$lang" "$times" "$exp/tandem"
  transform_sets "$exp/tandem" _tandem
}

tandem_systems() {
  hmm_systems tandem_raw _tandem
  hmm_systems tandem _tandem_resync
}

# with_true_positions REGION_OPTION...: the same sentences and phone times, under true_positions/.
with_true_positions() {
  local data=$work_dir/true_positions/data exp=$work_dir/true_positions/exp
  make_regions "$@"
  train_networks
  tandem_systems
}
