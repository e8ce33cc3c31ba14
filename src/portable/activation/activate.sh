# shellcheck shell=sh disable=SC2317
# Written by envpack. Source this file to use the environment where it now lies; undo: deactivate.

# shellcheck disable=SC3028
if [ -n "${ENVPACK_PREFIX-}" ]; then
  _envpack_file=$ENVPACK_PREFIX/bin/activate
elif [ -n "${BASH_SOURCE-}" ]; then
  _envpack_file=$BASH_SOURCE
elif [ -n "${ZSH_VERSION-}" ]; then
  # $0 is the file unless an option says otherwise; %x is too, but with control characters escaped.
  case $0 in *activate) _envpack_file=$0 ;; *) eval '_envpack_file=${(%):-%x}' ;; esac
else
  # Other shells do not say what they are sourcing, but they hold it open.
  _envpack_file=
  _envpack_id=
  [ ! -r /proc/self/stat ] || read -r _envpack_id _envpack_name </proc/self/stat
  for _envpack_name in /proc/"$_envpack_id"/fd/*; do
    _envpack_name=$(command -p readlink "$_envpack_name" 2>/dev/null) || continue
    case $_envpack_name in */bin/activate) _envpack_file=$_envpack_name ;; esac
  done
fi
[ ! -L "$_envpack_file" ] || _envpack_file=$(command -p readlink -f -- "$_envpack_file")
case $_envpack_file in
  /*) ;;
  "")
    echo "activate: this shell cannot locate a sourced file; set ENVPACK_PREFIX to the" \
      "environment's folder and source it again" >&2
    return 1
    ;;
  *) _envpack_file=./$_envpack_file ;;
esac
# The dot keeps a final newline in the folder's name.
_envpack_root=$(cd -P -- "${_envpack_file%/*}/.." >/dev/null && printf '%s.' "$PWD")
_envpack_root=${_envpack_root%.}
_envpack_title=${_envpack_root##*/}

if [ -n "${_envpack_names-}${_OLD_VIRTUAL_PATH-}" ] && command -v deactivate >/dev/null; then
  deactivate
fi
_envpack_names=

deactivate() {
  while [ -n "$_envpack_names" ]; do
    _envpack_name=${_envpack_names%% *}
    _envpack_names=${_envpack_names#* }
    eval "if [ -n \"\${_envpack_old_$_envpack_name+set}\" ]; then
      $_envpack_name=\$_envpack_old_$_envpack_name
    else unset $_envpack_name; fi; unset _envpack_old_$_envpack_name"
  done
  unset _envpack_name _envpack_names
  unset -f deactivate
  hash -r 2>/dev/null || :
}

_envpack_save() {
  case " $_envpack_names" in *" $1 "*) return ;; esac
  _envpack_names="$_envpack_names$1 "
  eval "[ -z \"\${$1+set}\" ] || _envpack_old_$1=\$$1"
}

_envpack_set() {
  _envpack_save "$1"
  export "$1=$2"
}

# Scripts and settings that name the old folder are right only in the relocated view.
_envpack_use_view() {
  if _envpack_name=$("$_envpack_root/bin/envpack-unpack" --print-root && echo .); then
    _envpack_root=${_envpack_name%.}
  fi
}

_envpack_prepend() {
  _envpack_set PATH "$1${PATH:+:$PATH}"
}

# VARIABLES

_envpack_save PYTHONHOME
unset PYTHONHOME
if [ -n "${PS1-}" ] && [ -z "${VIRTUAL_ENV_DISABLE_PROMPT-}" ]; then
  _envpack_save PS1
  # A prompt is expanded again each time, so only a plain name may go into it.
  case $_envpack_title in
    *[!A-Za-z0-9._-]*) PS1="(env) $PS1" ;;
    *) PS1="($_envpack_title) $PS1" ;;
  esac
fi
unset _envpack_file _envpack_id _envpack_name _envpack_root _envpack_title
unset -f _envpack_save _envpack_set _envpack_use_view _envpack_prepend
hash -r 2>/dev/null || :
