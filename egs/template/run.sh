#!/usr/bin/env bash
# From your own recordings to exp/best, a model for `lipcue transcribe`, and report.html.
# `utils/import_corpus.sh --help` lists the further options that conf/corpus.conf can hold.
# shellcheck disable=SC2034 # the import's options are read by their names

corpus=        # PATH: videos or landmark files, and their transcripts (default: a simulated cuer)
spelling=auto  # TEXT: of the transcripts: auto, phones (IPA, SAMPA, ipa.txt), own or words
chart=         # TEXT: french, mandarin, english or a file (default: the language's)
language=      # TEXT: of the words, as espeak-ng names it (default: French, if they seem to be)
lexicon=       # PATH: your own pronunciations (default: the corpus's lexicon.txt)
text=          # PATH: more text for the language model: a file, or a folder of .txt files
transcripts=   # TEXT: read only the transcript files that match this pattern
column=        # TEXT: the table column or TextGrid tier that holds the transcripts
name_column=   # TEXT: the table column that names the recordings
word_boundary= # TEXT: symbol that stands between words
ignore=        # TEXT: symbols to drop, with commas between
brackets=      # TEXT: text in brackets: drop remarks, or keep what was cued (default: ask)
skip_bad=false # BOOL: leave out the recordings at fault, and go on
shift=auto     # TEXT: the hand's leads: auto, or in ms, as in position=140,shape=60
cues=true      # BOOL: also measure each cue of train, as `lipcue annotate` does
network=true   # BOOL: also train neural networks
shipped=true   # BOOL: for French cueing, also start from the shipped model
folds=sentence # TEXT: cross-validate that on a small corpus: by sentence, by cuer, or none

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"
# shellcheck source=egs/template/local/systems.sh
. local/systems.sh
# shellcheck source=egs/template/local/language_model.sh
. local/language_model.sh
[[ $folds =~ ^(sentence|cuer|none)$ ]] || fail "--folds takes sentence, cuer or none"

if at_stage 0 "checking the corpus"; then
  [[ -n $corpus || ! -d $data/local/train ]] || grep -qsF /data/simulated/ "$data/local/train/landmarks.scp" ||
    fail "$data holds an imported corpus; give --corpus again, or another --work-dir to simulate one"
  [[ -n $corpus ]] ||
    steps/simulate_landmarks.sh --config "$conf/cuer.conf" ${chart:+"--chart=$chart"} "$data/simulated"
  options=(--config "$conf/corpus.conf" --config "$conf/untimed.conf" --config "$conf/images.conf")
  for name in spelling chart language lexicon transcripts column name_column word_boundary \
    ignore brackets skip_bad; do
    [[ -z ${!name} ]] || options+=("--$name=${!name}")
  done
  utils/import_corpus.sh "${options[@]}" "${corpus:-$data/simulated}" "$data/local"
  utils/prepare_lang.sh "$data/local/dict" "$data/lang"
  language_model "$text"
fi

if [[ -f $data/local/videos/video.scp ]] && at_stage 1 "tracking the face and the hand"; then
  steps/make_landmarks.sh --config "$conf/hand.conf" --config "$conf/images.conf" \
    "$data/local/videos" "$data/local/tracked"
fi

if at_stage 2 "streams"; then
  for set in train dev test; do
    steps/make_cue_feats.sh --config "$conf/untimed.conf" --config "$conf/hand.conf" \
      "$data/local/$set" "$data/${set}_points"
  done
  steps/train_pca.sh --config "$conf/pca.conf" "$data/train_points" "$exp/pca"
  for_sets _points '' steps/transform.sh "$exp/pca"
fi

if at_stage 3 "resynchronisation"; then
  resynchronise "$shift"
fi

if [[ -s $data/local/train/wav.scp ]] && at_stage 3 "the hand's lead over the sound"; then
  ! can_measure_leads || sound_leads
fi

if $cues && at_stage 3 "each cue, and its lead"; then
  steps/measure_cues.sh --optional true --config "$conf/untimed.conf" --config "$conf/hand.conf" \
    "$data/local/train" "$data/lang" "$exp/cues"
fi

if at_stage 4 "HMMs, without and with it"; then
  hmm_systems raw ''
  hmm_systems resync _resync
fi

systems=("$exp"/{mono,tri}_{raw,resync})
if $network; then
  systems+=("$exp/nnet")
  if at_stage 5 "neural network"; then
    steps/train_nnet.sh --config "$conf/nnet.conf" --dev "$data/dev_points" \
      "$data/train_points" "$data/lang" "$exp/nnet"
    evaluate_with_lm nnet _points
  fi
fi

if $network && $shipped && can_start_from_french; then
  systems+=("$exp/adapted")
  at_stage 5 "the shipped model, adapted" && adapted_system
  if [[ $folds != none ]] && is_small && at_stage 5 "the same, in folds of the whole corpus"; then
    adapted_folds "$folds"
  fi
fi

if at_stage 6 "the best system"; then
  steps/choose_best.sh "${systems[@]}" "$exp/best"
fi

write_results
write_report
