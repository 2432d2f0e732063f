# shellcheck shell=bash
# The language model of a user's corpus.
: "${conf:?}" "${data:?}" "${exp:?}"

# language_model [TEXT]: exp/lm. The words of a language get an open vocabulary, data/lang_words.
language_model() {
  local train=$data/local/train language options=(--config "$conf/lm.conf")
  if [[ ! -f $data/lang/language.txt ]]; then
    [[ -z $1 ]] || fail "--text needs transcripts in words; give --language if they are"
    steps/train_lm.sh "${options[@]}" "$train/text" "$data/lang" "$exp/lm"
    return
  fi
  language=$(<"$data/lang/language.txt")
  [[ -z $1 || $language != fr ]] || options+=(--config "$conf/classes.conf")
  steps/prepare_text.sh --language "$language" --held-out "$data/local/dev" \
    --held-out "$data/local/test" "$train" ${1:+"$1"} "$data/text"
  steps/make_lexicon.sh "$data/text" "$data/lang" "$data/lang_words"
  steps/train_lm.sh "${options[@]}" --dev "$data/local/dev" "$data/text" "$data/lang_words" "$exp/lm"
}

# evaluate_with_lm SYSTEM FEATURES
evaluate_with_lm() {
  local lang=$data/lang
  [[ ! -f $lang/language.txt ]] || lang=$data/lang_words
  evaluate "$1" "$2" "$lang" --lm "$exp/lm"
}
