# shellcheck shell=sh
# MARK COMMAND... is rsync's remote shell. It drops what login scripts print before the line MARK.
mark=$1
shift
"$@" | {
    while IFS= read -r line && [ "$line" != "$mark" ]; do :; done
    exec cat
}
