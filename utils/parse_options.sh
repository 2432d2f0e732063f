# shellcheck shell=bash
# Sourced by a recipe: reads `--name value`, `--name=value` and `--config FILE` into its variables.
#
# An option is declared once, at the start of a line of the recipe or of utils/recipe.sh:
#   name=default  # TYPE: help
# TYPE is N (a whole number), PATH (made absolute), BOOL or TEXT. No value is ever evaluated.
# The working variables here begin with _, so that they hide no option.

option_declarations=$(grep -hE '^[a-z_]+=.* # (N|PATH|BOOL|TEXT): ' "$0" "${BASH_SOURCE[1]}" | awk '!seen[$0]++')
recipe_script=$0
[[ $recipe_script == /* ]] || recipe_script=$PWD/$0 # utils/recipe.sh changes directory
explicit_option_names=

fail() {
  echo "$0: $*" >&2
  exit 2
}

show_help() {
  echo "usage: $0 [options]"
  sed -nE '1d; /^# shellcheck/d; /^#/!q; s/^# ?//p' "$0"
  echo
  sed -E 's/^([a-z_]+)=(.*[^ ])? +# ([A-Z]+): (.*)/\1\t\3\t\4\t\2/' <<<"$option_declarations" |
    awk -F'\t' '{ gsub("_", "-", $1); printf "  %-24s %s%s\n", "--" $1 " " $2, $3, $4 == "" ? "" : " (default: " $4 ")" }'
  printf '  %-24s %s\n' '--config PATH' 'file of name=value lines; the command line overrides it'
}

# set_option NAME VALUE WHERE
set_option() {
  local _name=${1//-/_} _value=$2 _where=$3 _pattern
  _pattern=$'\n'"$_name=[^#]*# ([A-Z]+): "
  [[ $_name =~ ^[a-z_]+$ && $'\n'$option_declarations =~ $_pattern ]] ||
    fail "${_where}no option named $1; --help lists them"
  case ${BASH_REMATCH[1]} in
    N) [[ $_value =~ ^-?(0|[1-9][0-9]*)$ ]] || fail "$_where$1 takes a whole number, not '$_value'" ;;
    BOOL) [[ $_value == true || $_value == false ]] || fail "$_where$1 takes true or false" ;;
    PATH) [[ -z $_value || $_value == /* ]] || _value=$PWD/$_value ;;
  esac
  printf -v "$_name" %s "$_value"
  explicit_option_names+=" $_name "
}

# is_recipe_option NAME: whether the recipe itself declares it, and not utils/recipe.sh.
is_recipe_option() {
  [[ $1 =~ ^[a-z_]+$ ]] && grep -qE "^$1=.* # (N|PATH|BOOL|TEXT): " "$recipe_script"
}

# save_options FILE: writes the recipe's explicitly set options, as NUL-terminated NAME=VALUE.
save_options() {
  local _name
  mkdir -p "${1%/*}"
  for _name in $explicit_option_names; do
    ! is_recipe_option "$_name" || printf '%s=%s\0' "$_name" "${!_name}"
  done >"$1.tmp"
  mv "$1.tmp" "$1"
}

# restore_options FILE: sets the saved options that this run does not set, and reports them.
restore_options() {
  local _setting _name _restored=
  [[ -f $1 ]] || return 0
  while IFS= read -r -d '' _setting; do
    _name=${_setting%%=*}
    if is_recipe_option "$_name" && [[ $explicit_option_names != *" $_name "* ]]; then
      set_option "$_name" "${_setting#*=}" "$1: "
      _restored+=" --${_name//_/-}=${!_name}"
    fi
  done <"$1"
  [[ -z $_restored ]] || echo "$0: keeping the previous run's options:$_restored" >&2
}

# options_in_use NAME...: the script with each option that has a value, apart from those named.
# The line is published, so a path is cut down to its last part.
options_in_use() {
  local _declaration _name _value
  printf %s "${0##*/}"
  while IFS= read -r _declaration; do
    _name=${_declaration%%=*}
    _value=${!_name}
    [[ -n $_value && " $* " != *" $_name "* ]] || continue
    [[ $_declaration != *'# PATH: '* ]] || _value=.../$(basename "$_value")
    [[ $_value =~ ^[[:alnum:]_.,=/+:-]+$ ]] || _value="'${_value//\'/\'\\\'\'}'"
    printf ' --%s %s' "${_name//_/-}" "$_value"
  done <<<"$option_declarations"
}

read_config() {
  local _line _number=0 _value
  local _setting='^[[:space:]]*(--)?([A-Za-z_-]+)[[:space:]]*=[[:space:]]*("([^"]*)"|'\''([^'\'']*)'\''|([^#]*[^#[:space:]])?)[[:space:]]*(#.*)?$'
  [[ -f $1 ]] || fail "there is no config file $1"
  while IFS= read -r _line || [[ -n $_line ]]; do
    _number=$((_number + 1))
    _line=${_line#$'\xef\xbb\xbf'}
    [[ $_line =~ ^[[:space:]]*(#|$) ]] && continue
    [[ $_line =~ $_setting ]] || fail "$1:$_number: not a setting; write name=value, in UTF-8"
    _value=${BASH_REMATCH[4]}${BASH_REMATCH[5]}${BASH_REMATCH[6]}
    set_option "$(tr '[:upper:]' '[:lower:]' <<<"${BASH_REMATCH[2]}")" "$_value" "$1:$_number: "
  done < <(sed $'s/\r$//' "$1" | tr '\r\0' '\n?')
}

given_options=()
while (($#)); do
  case $1 in
    -h | --help) show_help && exit ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    --*) (($# > 1)) || fail "$1 needs a value" ;;
    *) fail "unexpected argument $1; see --help" ;;
  esac
  if [[ $1 == --config ]]; then read_config "$2"; else given_options+=("${1#--}" "$2"); fi
  shift 2
done
for ((_option = 0; _option < ${#given_options[@]}; _option += 2)); do
  set_option "${given_options[_option]}" "${given_options[_option + 1]}" ''
done
