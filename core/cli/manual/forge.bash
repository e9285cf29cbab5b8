# shellcheck shell=bash
# Completion of forge for bash. forge works out the words, and quotes them.

_forge() {
    local program kind
    program=$(type -P -- "${1/#\~\//$HOME/}") || program=forge
    {
        read -r kind
        mapfile -t COMPREPLY
    } < <("$program" completion bash -- "${COMP_LINE:0:COMP_POINT}" "${COMP_LINE:COMP_POINT}" "$2" \
        2>/dev/null)
    case $kind in
    keys) compopt -o nospace ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
}

complete -F _forge forge
