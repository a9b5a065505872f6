# shellcheck shell=bash
# Completion for bash. The program gives the words, or says that a path belongs here.
_tenon() {
  mapfile -t COMPREPLY < <("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  case ${COMPREPLY[0]-} in
    :files) COMPREPLY=() && compopt -o default ;;
    :folders) COMPREPLY=() && compopt -o dirnames ;;
  esac
}
complete -F _tenon tenon
