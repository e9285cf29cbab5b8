# shellcheck shell=bash
# The far side of a runner. It reads requests, each a length and that much bash, and runs commands
# on its own standard output and error. When its input ends or falls silent, it ends all of them.
#
# bash cannot be a subreaper, so it marks itself with a limit that Linux does not enforce, the one
# on file locks. Every descendant has that, after setsid, a double fork and `env -i` too.
#
# Commands inherit this shell's environment, so every name that they could meet starts with forge_.

# Writes a message into both streams, behind a token that no command knows.
forge_say() {
    printf '\036%s%s\n' "$forge_token" "$*"
    printf '\036%s\n' "$forge_token" >&2
}

# Says `unfit` and exits unless each of these programs is here.
forge_need() {
    local forge_tool
    for forge_tool; do
        type -P "$forge_tool" >/dev/null || { forge_say unfit "$forge_tool" && exit 1; }
    done
}

# TAG PID: whether that is a live process with the mark, other than the agent's own.
forge_is_marked() {
    local forge_text=
    (($2 != $$ && $2 != BASHPID)) && [[ -e /proc/$2 ]] || return
    { read -r -d '' forge_text <"/proc/$2/limits"; } 2>/dev/null
    forge_text=${forge_text##*Max file locks}
    [[ ${forge_text::40} == *" $1 "* ]] && { read -r forge_text <"/proc/$2/stat"; } 2>/dev/null &&
        [[ ${forge_text##*) } != Z* ]]
}

# Sets forge_found to all such processes with this mark.
forge_find() {
    local forge_pid
    forge_found=()
    # shellcheck disable=SC2013 # The names hold no spaces.
    for forge_pid in $(grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits); do
        forge_pid=${forge_pid//[!0-9]/}
        ! forge_is_marked "$1" "$forge_pid" || forge_found+=("$forge_pid")
    done
}

# Ends the processes with a mark: TERM, then KILL. Those of another user cannot be ended.
forge_end() {
    local forge_round forge_signal=TERM forge_pid forge_reached forge_clean=0
    # A process may fork and go while it is looked for, so one look that finds nothing is too few.
    for ((forge_round = 0; forge_round < 200 && forge_clean < 2; forge_round++)); do
        forge_find "$1"
        forge_reached=
        for forge_pid in "${forge_found[@]}"; do
            kill -s "$forge_signal" "$forge_pid" && forge_reached=1
            [[ $forge_signal != TERM ]] || kill -s CONT "$forge_pid"
        done 2>/dev/null
        [[ $forge_reached ]] || { forge_clean=$((forge_clean + 1)) && continue; }
        forge_clean=0 forge_signal=0
        ((forge_round < 35)) || forge_signal=KILL
        sleep 0.05
    done
    ((forge_clean == 2))
}

# Whether a command left anything running, given its pid and one from after its end. After a short
# command, only the few pids between those need a look, and then those given out during the look.
forge_has_leftovers() {
    local forge_from=$1 forge_to=$2 forge_round forge_unsure
    for forge_round in 1 2 3; do
        forge_unsure=
        if ((SECONDS - forge_since > 1 || forge_to < forge_from || forge_to > forge_from + 200)); then
            forge_find "$forge_tag"
            ((${#forge_found[@]} == 0)) || return 0
            forge_unsure=1
        else
            while ((++forge_from < forge_to)); do
                ! forge_is_marked "$forge_tag" "$forge_from" || return 0
                [[ -e /proc/$forge_from ]] || forge_unsure=1
            done
        fi
        # One that has gone may have forked first.
        [[ $forge_unsure ]] && ((forge_round < 3)) || return 1
        forge_from=$forge_to forge_since=$SECONDS
        # shellcheck disable=SC2116 # The subshell has the newest pid.
        forge_to=$(echo "$BASHPID")
    done
}

# Applies one "NAME=value" or "NAME". Builtins do it, so that no value is on a command line.
forge_change() {
    local forge_name=${1%%=*}
    if [[ $forge_name != BASH_FUNC_* ]]; then
        if [[ $1 == *=* ]]; then export -- "${1?}"; else unset -v -- "$1"; fi
        return
    fi
    forge_name=${forge_name#BASH_FUNC_}
    forge_name=${forge_name%??}
    unset -f -- "$forge_name"
    [[ $1 != *=* ]] || { eval "$forge_name ${1#*=}" && export -f -- "${forge_name?}"; }
}

forge_refuse() {
    forge_say refused "$@"
    exit 1
}

# FOLDER COUNT CHANGE... PROGRAM ARGUMENT... becomes the program, or says why it cannot.
forge_become() {
    local forge_each
    [[ -e $1 && ! $forge_foreign ]] || forge_refuse folder
    cd -- "$1" 2>/dev/null || forge_refuse denied
    export PWD
    for forge_each in "${@:3:$2}"; do
        forge_change "$forge_each" 2>/dev/null || forge_refuse variable "${forge_each%%=*}"
    done
    shift $(($2 + 2))
    if [[ $1 == */* ]]; then
        [[ -e $1 ]] || forge_refuse absent
        [[ -f $1 && -x $1 ]] || forge_refuse denied
    else
        type -P -- "$1" >/dev/null || forge_refuse absent
    fi
    forge_say started
    exec -- "$@"
}

# INPUT and the arguments of forge_become. Says `exited` or `signaled`, the number, and whether
# something is left running.
forge_attend() {
    local forge_job='' forge_pid forge_code forge_how=exited forge_left=0 forge_since=$SECONDS
    local forge_round
    if [[ $1 ]]; then exec < <(printf %s "$1"); else exec </dev/null; fi
    shift
    # `wait` gives 137 for both `exit 137` and SIGKILL; only the list of jobs tells them apart.
    trap '[[ $forge_job || -e /proc/$! ]] ||
        forge_job=$(echo "$BASHPID"; LC_ALL=C jobs 2>&1)' CHLD
    exec 3>&2 2>/dev/null
    # Job control gives the command a process group of its own, and leaves it SIGINT.
    set -m
    forge_become "$@" <&0 2>&3 3>&- &
    forge_pid=$!
    wait "$forge_pid"
    forge_code=$?
    set +m
    # With job control, `wait` also returns for a command that has only been stopped.
    if ((forge_code > 128)); then
        wait "$forge_pid"
        forge_code=$?
    fi
    trap - CHLD
    exec 2>&3 </dev/null
    ((forge_code <= 128)) || [[ ! $forge_job || $forge_job == *" Exit $forge_code "* ]] ||
        forge_how=signaled forge_code=$((forge_code - 128))
    # Output that trails a command, as through `> >(tee log)`, counts for a moment.
    if forge_has_leftovers "$forge_pid" "${forge_job%%[!0-9]*}"; then
        for ((forge_round = 0, forge_left = 1; forge_round < 5 && forge_left; forge_round++)); do
            sleep 0.04
            forge_find "$forge_tag"
            ((${#forge_found[@]})) || forge_find "$forge_tag"
            forge_left=$((${#forge_found[@]} > 0))
        done
    fi
    forge_say "$forge_how" "$forge_code" "$forge_left"
    # An agent for a single command goes unasked, unless there is more to ask it.
    [[ ! $forge_single ]] || ((forge_code || forge_left)) || kill -s USR1 $$
}

# FILE TIME: unless the file has that time here, the folders of commands are not forge's.
forge_recognize() {
    [[ $(stat -c %Y - 2>&1 <"$1") == "$2" ]] || forge_foreign=1
}

forge_run() {
    forge_attend "$@" &
    forge_attendant=$!
}

# The heartbeat. If the process that attends a command was killed, no report will come.
forge_beat() {
    [[ $forge_attendant ]] && ! kill -0 "$forge_attendant" 2>/dev/null || return 0
    wait "$forge_attendant" || exit 1
    forge_attendant=
}

# Ends the session, where the last command is known to have left nothing.
forge_quit() {
    trap - EXIT
    forge_say bye
    exit 0
}

# TOKEN TAG PATIENCE [REQUEST]
forge_serve() {
    local forge_size forge_request
    unset FORGE_AGENT
    forge_token=$1 forge_tag=$2 forge_attendant='' forge_single='' forge_foreign=''
    # A file that BASH_ENV names may have set any of these.
    set +aefuvx +o posix
    IFS=$' \t\n'
    forge_need grep sleep
    ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) || { forge_say unfit bash 4.4 && exit 1; }
    { [[ -r /proc/self/limits ]] && ulimit -S -x "$forge_tag"; } ||
        { forge_say unfit "/proc or an unlimited 'ulimit -x'" && exit 1; }
    trap 'exit 1' HUP INT TERM PIPE
    trap forge_quit USR1
    trap 'trap "" HUP INT TERM PIPE; forge_end "$forge_tag"' EXIT
    forge_say hello "${SLURM_JOB_ID:--}" "${SLURMD_NODENAME:-$HOSTNAME}"
    eval "$4"
    # If this script came in the environment, its copy on standard input is still there.
    [[ ! $forge_copy ]] || read -r -t "$3" -N "$forge_copy" _
    while read -r -t "$3" forge_size && IFS= read -r -t "$3" -N "$forge_size" forge_request; do
        eval "$forge_request"
    done
    forge_end "$forge_tag" 2>/dev/null && forge_quit
}
