#!/usr/bin/env bash
# Drives Kaldi's programs by the schedule of its stock recipes, in two jobs. kaldi.py calls
# `kaldi_stock.sh FUNCTION ARGUMENT...` in a directory that it has prepared.
set -euo pipefail
PATH=$LIPCUE_KALDI/bin:$PATH
scales=(--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1)

# in_jobs FUNCTION ARGUMENT...: calls it with $job set to 1 and to 2, side by side.
in_jobs() {
  job=1 "$@" &
  job=2 "$@"
  wait $!
}

# features SET: our observations as one stream. Kaldi's floors expect variances near 1.
features() {
  echo "ark,s,cs:apply-cmvn --norm-vars cmvn scp:$1.$job.scp ark:- | add-deltas $(<delta_opts) ark:- ark:- |"
}

# graphs MODEL_DIR MODEL: the training graphs, on standard output.
graphs() {
  compile-train-graphs --read-disambig-syms=lang/disambig.int "$1/tree" "$1/$2" lang/L.fst \
    "ark:text.$job" ark:-
}

store_graphs() {
  graphs "$1" 0.mdl | gzip >"$1/fsts.$job.gz"
}

# align_graphs MODEL BEAM OUT_DIR: reads graphs from standard input.
align_graphs() {
  gmm-align-compiled "${scales[@]}" --beam="$2" --retry-beam=40 "$1" ark:- "$(features train)" \
    ark:- | gzip >"$3/ali.$job.gz"
}

realign() {
  gunzip -c "$1/fsts.$job.gz" | align_graphs "$1/$2.mdl" "$3" "$1"
}

align_equally() {
  align-equal-compiled "ark:gunzip -c mono/fsts.$job.gz |" "$(features train)" ark:- |
    gzip >"mono/ali.$job.gz"
}

accumulate() {
  gmm-acc-stats-ali "$1/$2.mdl" "$(features train)" "ark,s,cs:gunzip -c $1/ali.$job.gz |" "$1/$job.acc"
}

# passes DIR COUNT LAST_GROWING FIRST_GAUSSIANS GAUSSIANS REALIGNING_PASSES
# The file `divisor` shortens the schedule: each number of a pass is divided by it.
passes() {
  local pass size least divisor realigning=
  divisor=$(<divisor)
  for pass in $6; do realigning+=" $(((pass - 1) / divisor + 1))"; done
  set -- "$1" $((($2 - 1) / divisor + 1)) $(($3 / divisor)) "$4" "$5" "$realigning"
  for ((pass = 0; pass < $2; pass++)); do
    [[ " $6 " != *" $pass "* ]] || in_jobs realign "$1" $pass $((pass == 1 ? 6 : 10))
    in_jobs accumulate "$1" $pass
    size=$(($4 + ($5 - $4) * (pass < $3 ? pass : $3) / $3))
    [[ $1$pass == mono0 ]] && least=3 || least=10
    gmm-est --mix-up=$size --power=0.25 --min-gaussian-occupancy=$least "$1/$pass.mdl" \
      "gmm-sum-accs - $1/1.acc $1/2.acc |" "$1/$((pass + 1)).mdl"
    rm "$1/$pass.mdl"
  done
  mv "$1/$2.mdl" "$1/final.mdl"
}

# count MODEL WHAT: such as pdfs or gaussians.
count() {
  gmm-info "$1" | sed -n "s/^number of $2 //p"
}

prepare() {
  compute-cmvn-stats 'scp:cat train.1.scp train.2.scp |' cmvn
  fstrmsymbols --apply-to-output --remove-arcs lang/backoff.int lang/L_disambig.fst | fstconnect |
    fstrmsymbols lang/disambig.int | fstarcsort --sort_type=olabel >lang/L.fst
}

# train_mono GAUSSIANS
train_mono() {
  local job=1
  mkdir -p mono
  gmm-init-mono "--train-feats=$(features sample)" lang/topo \
    "$(feat-to-dim "$(features sample)" -)" mono/0.mdl mono/tree
  in_jobs store_graphs mono
  in_jobs align_equally
  passes mono 40 30 "$(count mono/0.mdl gaussians)" "$1" "$(echo {1..10}) 12 14 16 18 20 23 26 29 32 35 38"
}

align_job() {
  graphs "$1" final.mdl | align_graphs "$1/final.mdl" 10 "$1_ali"
}

# align MODEL_DIR
align() {
  mkdir -p "$1_ali"
  in_jobs align_job "$1"
}

# aligned MODEL_DIR: lists the utterances that have an alignment.
aligned() {
  gunzip -c "$1"_ali/ali.?.gz | copy-int-vector ark:- ark,t:- | cut -d ' ' -f 1
}

tree_stats() {
  acc-tree-stats --ci-phones=1 mono/final.mdl "$(features train)" \
    "ark:gunzip -c mono_ali/ali.$job.gz |" "tri/$job.treeacc"
}

convert() {
  convert-ali mono/final.mdl tri/0.mdl tri/tree "ark:gunzip -c mono_ali/ali.$job.gz |" ark:- |
    gzip >"tri/ali.$job.gz"
}

# train_tri LEAVES GAUSSIANS. The stock script counts its 34 passes from 1.
train_tri() {
  mkdir -p tri
  in_jobs tree_stats
  sum-tree-stats tri/treeacc tri/{1,2}.treeacc
  cluster-phones tri/treeacc lang/sets.int tri/questions.int
  cat lang/extra_questions.int >>tri/questions.int
  compile-questions lang/topo tri/questions.int tri/questions
  sed 's/^/shared split /' lang/sets.int >tri/roots.int
  build-tree --max-leaves="$1" --cluster-thresh=-1 tri/treeacc tri/roots.int tri/questions \
    lang/topo tri/tree
  gmm-init-model tri/tree tri/treeacc lang/topo tri/0.mdl
  in_jobs convert
  in_jobs store_graphs tri
  passes tri 34 25 "$1" "$2" '9 19 29'
}

# mkgraph GRAPH_DIR: which holds L_disambig.fst and G.fst.
mkgraph() {
  fstarcsort --sort_type=olabel "$1/L_disambig.fst" | fsttablecompose - "$1/G.fst" |
    fstdeterminizestar --use-log=true | fstminimizeencoded | fstpushspecial |
    fstcomposecontext --read-disambig-syms="$1/disambig.int" "$1/ilabels" |
    fstarcsort --sort_type=ilabel >"$1/CLG.fst"
  make-h-transducer --disambig-syms-out="$1/tids.int" "$1/ilabels" tri/tree tri/final.mdl |
    fsttablecompose - "$1/CLG.fst" | fstdeterminizestar --use-log=true |
    fstrmsymbols "$1/tids.int" | fstrmepslocal | fstminimizeencoded |
    add-self-loops --self-loop-scale=0.1 --reorder=true tri/final.mdl |
    fstconvert --fst_type=const >"$1/HCLG.fst"
}

decode_job() {
  gmm-latgen-faster --max-active=7000 --beam=13 --lattice-beam=6 --acoustic-scale=0.0833 \
    --allow-partial tri/final.mdl "$1/HCLG.fst" "$(features dev)" ark:- | gzip >"$1/lat.$job.gz"
}

# decode GRAPH_DIR: lattices of the dev set.
decode() {
  in_jobs decode_job "$1"
}

# best_paths GRAPH_DIR LM_WEIGHT PENALTY
best_paths() {
  gunzip -c "$1"/lat.?.gz | lattice-scale --inv-acoustic-scale="$2" ark:- ark:- |
    lattice-add-penalty --word-ins-penalty="$3" ark:- ark:- | lattice-best-path ark:- ark,t:-
}

"$@"
