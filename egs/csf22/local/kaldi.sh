# shellcheck shell=bash
# The same system, trained by Kaldi's own code. It uses train_hmms, from hmms.sh.
: "${data:?}" "${exp:?}"

# kaldi_system: tri_resync_kaldi, once utils/setup_kaldi.sh has been run.
kaldi_system() {
  if [[ ! -d ${LIPCUE_KALDI:?} ]]; then
    echo "Skipped: run utils/setup_kaldi.sh to add tri_resync_kaldi." >&2
    return
  fi
  # Kaldi does not smooth variances, so a corpus this small needs a higher floor.
  train_hmms resync_kaldi _resync --engine kaldi --variance-floor 0.1
  evaluate tri_resync_kaldi _resync "$data/lang"
}
