#!/usr/bin/env bash
# Builds the reader behind `lipcue annotate`, scores it, and measures a real cuer's leads over sound.

corpora=            # PATH: directory that holds csf22/, cuer2/, and optionally people/ and french/
train_networks=true # BOOL: false keeps the networks of the reader that comes with lipcue

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"
[[ -n $corpora ]] || fail "give --corpora; RESULTS.md names the sources"
reader=$exp/reader

# measure NAME DATA LANG
measure() {
  steps/measure_cues.sh --reader "$reader" --config "$conf/untimed.conf" "$2" "$3" "$exp/cues_$1"
}

if at_stage 0 "data"; then
  python ../csf22/local/prepare_data.py "$corpora/csf22" "$data/csf22"
  python local/prepare_data.py "$data/csf22" "$corpora" "$data/local"
  utils/prepare_lang.sh "$data/csf22/dict" "$data/lang"
  utils/prepare_lang.sh "$data/local/dict_labels" "$data/lang_labels"
  utils/prepare_lang.sh "$data/local/dict_phones" "$data/lang_phones"
fi

if at_stage 1 "the cue reader: networks on CSF22 and the simulator, and confidence on dev"; then
  options=(--config "$conf/untimed.conf")
  if $train_networks; then
    steps/train_cue_reader.sh --config "$conf/reader.conf" "$data/csf22/train" "$data/lang" \
      "$exp/networks"
    options+=(--reader "$exp/networks")
  fi
  steps/calibrate_cue_reader.sh "${options[@]}" "$data/local/both_dev" "$data/lang_labels" "$reader"
fi

if at_stage 2 "cues, against those that the labels call for"; then
  for set in $sets; do
    measure "csf22_$set" "$data/csf22/$set" "$data/lang_labels"
    measure "cuer2_$set" "$data/local/cuer2_$set" "$data/lang_labels"
    for name in {csf22,cuer2}_"$set"; do
      [[ ! -d $data/local/${name}_words ]] ||
        python local/score_sentences.py --config "$conf/untimed.conf" "$reader" \
          "$data/local/${name}_words" "$exp/words_$name"
    done
  done
  if [[ " $sets " == *" test "* && -d $corpora/people ]]; then
    utils/prepare_lang.sh "$data/local/mandarin/dict" "$data/lang_mandarin"
    measure mandarin "$data/local/mandarin/all" "$data/lang_mandarin"
    python local/score_photographs.py "$reader" "$corpora/people/shapes" "$exp/photographs"
  fi
  python local/score_simulator.py "$reader" "$exp/simulator"
fi

if at_stage 3 "the second cuer's sound"; then
  sound=$data/local/cuer2_sound mfa=$data/local/mfa lang=$data/lang_phones
  steps/make_mfcc.sh "$sound" "$data/cuer2_audio"
  steps/train_mono.sh --config "$conf/audio.conf" "$data/cuer2_audio" "$lang" "$exp/audio"
  steps/align.sh "$data/cuer2_audio" "$lang" "$exp/audio" "$exp/audio_ali"
  steps/compare_times.sh --tolerance 40 "$mfa/phones.ctm" "$exp/audio_ali/phones.ctm" "$exp/audio_times"

  steps/make_cue_feats.sh --config "$conf/untimed.conf" "$sound" "$data/cuer2_points"
  steps/train_pca.sh --config ../csf22/conf/pca.conf "$data/cuer2_points" "$exp/pca"
  steps/transform.sh "$exp/pca" "$data/cuer2_points" "$data/cuer2"
  steps/plot_shifts.sh --first -100 --last 400 "$data/cuer2" "$lang" "$mfa" "$exp/shifts_mfa"
  steps/plot_shifts.sh --first -100 --last 400 "$data/cuer2" "$lang" "$exp/audio_ali" "$exp/shifts_own"
  steps/resync.sh --shift auto --lang "$lang" "$data/cuer2" "$data/cuer2_resync"

  measure cuer2_sound "$sound" "$lang"
  python local/compare_sound.py "$exp/cues_cuer2_sound/cues.csv" "$mfa/phones.ctm" "$exp/cue_times"
fi

if compgen -G "$exp/cues_*/cues.json" >/dev/null; then
  lipcue results local/RESULTS.in "$exp/results"
  lipcue report "$work_dir"
fi
