#!/usr/bin/env bash
# usage: local/download.sh DIR
# Downloads the two cuers, their sentences and Common Voice's French text, each at one commit.
set -euo pipefail
corpora=$1 github=https://github.com

utils/fetch_corpus.sh $github/boubacar-sow/CuedSpeechRecognition \
  b5e0bd4645760ded45ce7b4c447455990d33954d "$corpora/csf22" \
  data/mediapipe_{train,test}_coordinates data/{train,val,test}_labels
utils/fetch_corpus.sh $github/common-voice/commonvoice-fr \
  4b9437a5622d5d5b548438bf25968aedb621d58b "$corpora/french" \
  CommonVoice-Data/data/{debats-assemblee-nationale,gutenberg,libretheatre}
utils/fetch_corpus.sh $github/phbuech/AtelierPhoneticDataProcessing \
  0a0a374be6d84b61ee0abef95ed76137d8e8966a "$corpora/french/siwis" \
  Session1/UseCase1-French_alignments/files
# The second cuer's landmarks came with CSF22's. These sentences are for scoring only.
utils/fetch_corpus.sh $github/AnnahitaSarre/ACSR 73d850339e4118470663f982f35515c1fd7672fa \
  "$corpora/cuer2" stimuli/sentences/txt
