#!/usr/bin/env bash
# usage: utils/fetch_corpus.sh GIT_URL COMMIT DIR FOLDER...
# Downloads some folders of a public repository, at one commit, into DIR.
set -euo pipefail
if (($# < 4)); then
  sed -n '2,3s/^# //p' "$0"
  [[ ${1:-} == -h || ${1:-} == --help ]]
  exit
fi
url=$1 commit=$2 folder=$3
shift 3
[[ -d $folder ]] && exit

mkdir -p "$folder.partial"
git=(git -C "$folder.partial")
"${git[@]}" init --quiet
"${git[@]}" config remote.origin.url "$url"
"${git[@]}" sparse-checkout set "$@"
if ! "${git[@]}" fetch --depth 1 --filter=blob:none origin "$commit"; then
  echo "$0: cannot download $url; get the corpus another way and pass --corpus DIR" >&2
  exit 1
fi
"${git[@]}" checkout --quiet --force --detach "$commit"
mv "$folder.partial" "$folder"
