# shellcheck shell=sh disable=SC2317
# Sources each argument. After each it prints the exported variables, NUL-ended, and one more NUL.
# The commands that each one ran go to standard error, followed by a NUL.

# The account is the executor's, so these must answer with the mark that stands for it.
whoami() { echo "$USER"; }
id() { case $* in -un | -nu | "-u -n") echo "$USER" ;; -u) printenv UID ;; *) command id "$@" ;; esac }

# A descriptor of its own keeps the trace out of values such as $(program 2>&1).
exec 9>&2
# shellcheck disable=SC2034
BASH_XTRACEFD=9
for _envpack_script in "$@"; do
  set --
  set -x
  # shellcheck source=/dev/null
  . "$_envpack_script" >/dev/null || :
  set +aeux
  command -p env -0
  printf '\0'
  printf '\0' >&2
done
