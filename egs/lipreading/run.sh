#!/usr/bin/env bash
# From videos of talking faces to exp/best, a model for `lipcue transcribe`, and report.html.
# `utils/import_corpus.sh --help` lists the further options that conf/corpus.conf can hold.
# shellcheck disable=SC2034 # the import's options are read by their names

corpus=        # PATH: videos and their transcripts
spelling=auto  # TEXT: of the transcripts: auto, phones (IPA, SAMPA, ipa.txt), own or words
language=      # TEXT: of the words, as espeak-ng names it (default: French, if they seem to be)
lexicon=       # PATH: your own pronunciations (default: the corpus's lexicon.txt)
grammar=       # PATH: the sentences that may be said, in HTK's notation (default: an n-gram model)
text=          # PATH: more text for the n-gram model: a file, or a folder of .txt files
transcripts=   # TEXT: read only the transcript files that match this pattern
column=        # TEXT: the table column or TextGrid tier that holds the transcripts
name_column=   # TEXT: the table column that names the recordings
word_boundary= # TEXT: symbol that stands between words
ignore=        # TEXT: symbols to drop, with commas between
brackets=      # TEXT: text in brackets: drop remarks, or keep what was said (default: ask)
skip_bad=false # BOOL: leave out the recordings at fault, and go on
visemes=13     # N: classes of the viseme map; 0 leaves out the viseme systems
network=true   # BOOL: also train a network over the mouth video

# shellcheck source=utils/recipe.sh
. "$(dirname "$0")/utils/recipe.sh"
# shellcheck source=egs/grid/local/visemes.sh
. local/visemes.sh
# shellcheck source=egs/grid/local/word_gmm.sh
. local/word_gmm.sh
# shellcheck source=egs/template/local/language_model.sh
. local/language_model.sh
[[ " $sets " == *" dev "* ]] || fail "--sets must include dev, which chooses exp/best"
[[ -z $grammar || -z $text ]] || fail "give --grammar or --text, not both"
lang=$data/lang times=$exp/times

# evaluate_words SYSTEM FEATURES
evaluate_words() {
  if [[ -n $grammar ]]; then
    evaluate "$@" "$lang" --grammar "$grammar"
  else
    evaluate_with_lm "$@"
  fi
}

if at_stage 0 "checking the corpus"; then
  [[ -n $corpus ]] || fail "give --corpus, a folder of videos and their transcripts"
  options=(--chart none --config "$conf/corpus.conf" --config "$conf/images.conf")
  for name in spelling language lexicon transcripts column name_column word_boundary ignore \
    brackets skip_bad; do
    [[ -z ${!name} ]] || options+=("--$name=${!name}")
  done
  utils/import_corpus.sh "${options[@]}" "$corpus" "$data/local"
  # A grammar states its words beforehand. Without one, those of dev and test must stay unknown.
  lang_options=(--chart none ${grammar:+--grammar "$grammar"})
  utils/prepare_lang.sh "${lang_options[@]}" "$data/local/dict${grammar:+_all}" "$lang"
  utils/prepare_lang.sh "${lang_options[@]}" "$data/local/dict_all" "$data/lang_all"
  [[ -n $grammar ]] || language_model "$text"
fi

if at_stage 1 "mouth pictures and lip geometry"; then
  for set in train dev test; do
    steps/make_mouth_feats.sh --config "$conf/images.conf" "$data/local/$set" "$data/$set"
  done
  for_sets '' _lips steps/select_feats.sh --streams inner_lips --fps 50
  fine_features
fi

if at_stage 2 "phone times, from the sound if there is any"; then
  timed=$data/train_fine
  if [[ -s $data/local/train/wav.scp ]]; then
    timed=$data/train_audio
    steps/make_mfcc.sh "$data/local/train" "$timed"
  fi
  steps/train_mono.sh --config "$conf/times.conf" "$timed" "$lang" "$exp/timer"
  steps/align.sh "$timed" "$lang" "$exp/timer" "$times"
fi

if ((visemes > 0)) && at_stage 3 "visemes; edit exp/visemes/visemes.txt to use your own"; then
  steps/train_visemes.sh --classes "$visemes" "$data/train_lips" "$data/lang_all" "$times" \
    "$exp/visemes"
fi

if ((visemes > 0)) && at_stage 4 "the viseme HMM, the networks and their hybrids"; then
  viseme_systems "$data/lang_all"
fi

systems=("$exp/word_gmm")
if at_stage 5 "word_gmm: triphones on LDA and MLLT"; then
  count=$(wc -l <"$data/train/utt2spk") # models grow with the corpus
  train_word_gmm "$lang" "$exp/timer" "$times" $((150 + 2 * count / 3)) $((500 + 3 * count))
  evaluate_words word_gmm _lda
fi

if $network; then
  systems+=("$exp/mouth_net")
  if at_stage 6 "a network over the mouth video"; then
    steps/train_mouth_net.sh --config "$conf/nnet.conf" "$data/train" "$exp/word_gmm" "$times" \
      "$exp/mouth_net"
    evaluate_words mouth_net ''
  fi
fi

if at_stage 7 "the best system"; then
  steps/choose_best.sh "${systems[@]}" "$exp/best"
fi

write_results
write_report
