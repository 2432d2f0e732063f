# shellcheck shell=bash
# The seven systems of Rogozan and Deléglise's Table 1.
: "${data:?}" "${exp:?}" "${sets:?}" "${grammar?}"

# viseme_systems LANG: all seven, from data/SET_lips and exp/visemes.
viseme_systems() {
  local lang=$data/lang_visemes train=$data/train_visemes hmm=$exp/viseme_hmm net
  utils/prepare_viseme_lang.sh ${grammar:+"--grammar=$grammar"} "$exp/visemes/visemes.txt" "$1" "$lang"
  for_sets _lips _visemes utils/spell_in_visemes.sh "$lang"
  steps/train_mono.sh --deltas 2 --long-silences true "$train" "$lang" "$hmm"
  steps/align.sh "$train" "$lang" "$hmm" "${hmm}_ali"
  evaluate_twice viseme_hmm
  for net in tdnn jordan; do
    steps/train_viseme_net.sh --network $net "$train" "$lang" "${hmm}_ali" "$exp/viseme_$net"
    evaluate_twice viseme_$net
    hybrid cascade $net
    hybrid hybrid $net --hmm-dev "$hmm/decode_dev" \
      --network-dev "$exp/viseme_cascade_$net/decode_dev"
  done
}

# evaluate_twice SYSTEM: in a free loop of visemes, and with any $grammar.
evaluate_twice() {
  local lang=$data/lang_visemes
  sets=$(with_dev) evaluate "$1" _visemes "$lang"
  [[ -z $grammar ]] || variant=_grammar evaluate "$1" _visemes "$lang" --grammar "$lang/grammar.txt"
}

# hybrid KIND NETWORK [OPTION...]: makes viseme_KIND_NETWORK, and decodes with the HMM's graphs.
hybrid() {
  local model=$exp/viseme_$1_$2 network=$exp/viseme_$2 set variant
  shift 2
  steps/make_hybrid.sh --graphs "graph${grammar:+,graph_grammar}" "$@" "$exp/viseme_hmm" "$network" "$model"
  for set in $(with_dev); do
    for variant in '' ${grammar:+_grammar}; do
      steps/decode.sh "$model/graph$variant" "$data/${set}_visemes" "$model/decode_$set$variant"
    done
  done
}

# with_dev: $sets and dev, whose confusions HMM/NN needs.
with_dev() {
  echo "dev ${sets/dev/}"
}

# viseme_systems_in_thirds LANG ALI [MAP_OPTION...]: the same, with a map of its own, under
# data/thirds and exp/thirds. The 200 utterances come from our training set.
viseme_systems_in_thirds() {
  local all=$data/train_lips data=$data/thirds exp=$exp/thirds lang=$1 times=$2 set
  shift 2
  utils/subset_data_dir.sh --count 200 "$all" "$data/all"
  utils/make_sets.sh --test-share 0.333 --dev-share 0.333 "$data/all" "$data/sets"
  for set in train dev test; do utils/subset_data_dir.sh "$data/sets/$set" "$data/${set}_lips"; done
  steps/train_visemes.sh "$@" "$data/train_lips" "$lang" "$times" "$exp/visemes"
  viseme_systems "$lang"
}
