# shellcheck shell=bash
# Sourced by every run.sh after its own options: parses the command line, sets lipcue up, moves to
# the recipe's directory, and defines $conf, $data, $exp and the functions below.
set -euo pipefail

work_dir=       # PATH: where data/ and exp/ go (default: beside the recipe)
run_name=       # TEXT: run as a variant with its own conf/, in WORK_DIR/variants/NAME
stage=0         # N: first stage to run
stop_stage=99   # N: last stage to run
nj=             # N: number of jobs (default: one for each core)
cmd=            # TEXT: job runner for every step, in place of those in cmd.sh
device=         # TEXT: where networks train: auto, cpu or cuda (default: auto)
sets='dev test' # TEXT: sets to decode; leave test out while you experiment

# shellcheck source=utils/parse_options.sh
. "${BASH_SOURCE[0]%/*}/parse_options.sh"
[[ -z $nj ]] || ((nj > 0)) || fail "--nj must be at least 1"
[[ $run_name =~ ^([[:alnum:]][[:alnum:]_.+-]*)?$ ]] || fail "--run-name takes letters, digits and _ . + -"

cd "${BASH_SOURCE[0]%/*}/.." || exit
utils/setup.sh
# shellcheck source=path.sh
. ./path.sh
[[ ! -d local/plugins ]] || LIPCUE_PLUGINS=$(pwd -P)/local/plugins:${LIPCUE_PLUGINS:-}
export LIPCUE_PLUGINS
# shellcheck source=cmd.sh
. ./cmd.sh
# Steps take their defaults from these.
cmd=${cmd:-${LIPCUE_CMD:-}}
[[ -z $cmd ]] || export train_cmd=$cmd decode_cmd=$cmd cuda_cmd=$cmd
[[ -z $nj ]] || export LIPCUE_NJ=$nj
[[ -z $device ]] || export LIPCUE_DEVICE=$device

# Without flock, on this machine or on this file system, each step still takes a lock of its own.
lock_work_dir() {
  exec 9>>"$work_dir/.lipcue-lock"
  flock --nonblock --conflict-exit-code 99 9 2>/dev/null || {
    (($? != 99)) || { echo "$0: waiting for another run in $work_dir" >&2 && flock 9; }
  }
}

# A variant begins as a copy of the main run, so that only what differs is made again.
start_variant() {
  local copy=$work_dir/variants/.$run_name part
  lock_work_dir
  [[ ! -d $work_dir/variants/$run_name ]] || return 0
  rm -rf "$copy" && mkdir -p "$copy/conf"
  [[ ! -d conf ]] || cp -RL conf/. "$copy/conf"
  for part in "$work_dir"/{corpus,data,exp,true_positions,.lipcue-options}; do
    [[ ! -e $part ]] || cp -RPp "$part/." "$copy/${part##*/}"
  done
  mv "$copy" "$work_dir/variants/$run_name"
}

# is_continuation: whether this run builds on the previous one, and so keeps its options. That holds
# for a variant, for a run from a later stage, and for one that omits the corpus that was given.
is_continuation() {
  [[ -n $run_name ]] || ((stage > 0)) || {
    [[ ! $explicit_option_names =~ \ corp(us|ora)\  ]] && grep -qszE '^corp(us|ora)=.' "$options_file"
  }
}

mkdir -p "${work_dir:=$PWD}"
work_dir=$(cd "$work_dir" && pwd)
if [[ -n $run_name ]]; then
  [[ -d $work_dir/variants/$run_name ]] || start_variant
  work_dir=$work_dir/variants/$run_name
  export LIPCUE_CONF=$work_dir/conf # for the scripts that this one runs
fi
# shellcheck disable=SC2034 # the recipes read it
conf=${LIPCUE_CONF:-conf}
data=$work_dir/data
exp=$work_dir/exp
lock_work_dir
options_file=$work_dir/.lipcue-options/${0##*/}
! is_continuation || restore_options "$options_file"
save_options "$options_file"
# Each step records these, so that its scores can say which run they are from.
LIPCUE_RUN=$(options_in_use work_dir stage stop_stage nj cmd device sets)
export LIPCUE_RUN LIPCUE_STAGE=

# at_stage NUMBER TITLE: announces a stage, or fails if it is not to be run.
at_stage() {
  ((stage <= $1 && $1 <= stop_stage)) || return 1
  LIPCUE_STAGE=$1
  printf '\n== Stage %s: %s (%d:%02d)\n' "$1" "$2" $((SECONDS / 60)) $((SECONDS % 60)) >&2
}

# for_sets FROM TO STEP...: runs a step from data/SET$FROM to data/SET$TO, for each set.
for_sets() {
  local from=$1 to=$2 set
  shift 2
  for set in train dev test; do "$@" "$data/$set$from" "$data/$set$to"; done
}

# evaluate SYSTEM FEATURES LANG [MKGRAPH_OPTION...]: builds the system's graph, tunes it on
# data/dev$FEATURES and decodes each of $sets. Set $variant to name a second graph and its decodes.
evaluate() {
  local model=$exp/$1 features=$2 lang=$3 graph=$exp/$1/graph${variant:-} set
  shift 3
  steps/mkgraph.sh "$@" "$lang" "$model" "$graph"
  steps/tune.sh "$model" "$graph" "$data/dev$features" "$graph/tuning"
  for set in $sets; do
    steps/decode.sh --confidences true "$graph" "$data/$set$features" \
      "$model/decode_$set${variant:-}"
  done
}

# has_page: whether there is a score to show, or a page from an earlier run to bring up to date.
has_page() {
  local scores=("$exp"/*/decode_*/score.json)
  [[ -e ${scores[0]} || -e $work_dir/report.html ]]
}

# write_results: writes RESULTS.md for whatever is decoded and current.
write_results() {
  has_page || return 0
  lipcue results local/RESULTS.in "$exp/results"
}

# write_report: writes report.html, likewise.
write_report() {
  has_page || return 0
  lipcue report "$work_dir"
}

# A run that fails may already have put earlier scores out of date.
update_pages_on_failure() {
  (($? == 0)) || [[ ! -e $work_dir/report.html ]] || { write_results && write_report; } 2>/dev/null
}
trap 'update_pages_on_failure || true' EXIT
