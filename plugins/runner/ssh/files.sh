# shellcheck shell=bash
# What the agent does with files for the ssh runner. Each function answers with one message.

forge_fail() {
    local IFS=$' '
    forge_say failed "${*//$'\n'/ }"
}

# Says `ok` with the time, which comes after all that was listed.
forge_say_time() {
    local forge_now=${EPOCHREALTIME:-$(date +%s.%N)}
    forge_say ok "${forge_now/[!0-9]/.}"
}

# Prints the home folder.
forge_introduce() {
    forge_need rsync find stat cat date chmod mkdir rm rmdir touch
    find / -maxdepth 0 -printf '' 2>/dev/null || { forge_say unfit GNU find && return; }
    [[ $(LC_ALL=C stat --printf %.9Y / 2>/dev/null) == *.* ]] ||
        { forge_say unfit GNU coreutils && return; }
    printf %s "${HOME:-$PWD}"
    forge_say ok
}

# Ends what lost sessions, with these marks, left running.
forge_end_lost() {
    local forge_each
    for forge_each; do
        forge_end "$forge_each" || { forge_fail "cannot end what a lost session left" && return; }
    done
    forge_say ok
}

# FOLDER GENERATION: whether the folder is this user's, and the one that forge made and remembers.
forge_is_kept() {
    local forge_line
    [[ ! -L $1 && -O $1 ]] && { read -r forge_line <"$1/forge-mirror.1"; } 2>/dev/null &&
        [[ $forge_line == "$2" ]]
}

forge_check() {
    if forge_is_kept "$@"; then forge_say kept; else forge_say changed; fi
}

# FOLDER GENERATION makes the folder, or empties one that forge made before.
forge_claim() (
    shopt -s nullglob dotglob
    [[ -e $1 || -L $1 ]] || { mkdir -p -- "${1%/*}/" && mkdir -m 700 -- "$1"; } ||
        { forge_fail "cannot create $1" && exit; }
    forge_inside=("$1"/*)
    [[ ! -L $1 && -d $1 && -O $1 && (-f $1/forge-mirror.1 || ${#forge_inside[@]} == 0) ]] ||
        { forge_fail "$1 is not a folder of forge's, so it is left alone; move it or set dir" && exit; }
    [[ -L $1/tree || ! -d $1/tree ]] || chmod -R u+rwX -- "$1/tree" 2>/dev/null
    if chmod 700 -- "$1" && rm -rf -- "$1/tree" && echo "$2" >"$1/forge-mirror.1"; then
        forge_say ok
    else
        forge_fail "cannot empty $1"
    fi
)

# TREE ./PATH... prints "KIND INODE BYTES TIME ./PATH" for those paths, or with none for all.
forge_survey() {
    [[ -d $1 && ! -L $1 ]] || mkdir -- "$1" || { forge_fail "cannot create $1" && return; }
    (
        cd -- "$1" || exit 2
        if (($# > 1)); then set -- "${@:2}" -maxdepth 0; else set -- . -mindepth 1; fi
        LC_ALL=C exec find "$@" -printf '%y %i %s %T@ %p\0' 2>/dev/null
    )
    # 1 is for a folder that cannot be read, such as one that sudo made.
    if (($? <= 1)); then forge_say_time; else forge_fail "cannot list $1"; fi
}

# Prints "INODE BYTES TIME BIRTH PATH" for each regular file that is one of these or below one.
forge_list() {
    local forge_each forge_roots=() forge_status=0
    for forge_each; do
        [[ ! -e $forge_each ]] || forge_roots+=("$forge_each")
    done
    for ((forge_each = 0; forge_each < ${#forge_roots[@]} && forge_status <= 1; forge_each += 500)); do
        LC_ALL=C find -H "${forge_roots[@]:forge_each:500}" \( -type f -o -xtype f \) \
            -exec stat -L --printf '%i %s %.9Y %.9W %n\0' {} + 2>/dev/null
        forge_status=$?
    done
    if ((forge_status <= 1)); then forge_say_time; else forge_fail "cannot list $1"; fi
}

# PATH KNOWN prints "MODE INODE BYTES TIME" on a line and then the file, unless KNOWN is the last
# three of those.
forge_fetch() {
    local forge_about
    forge_about=$(LC_ALL=C stat -L --printf '%a %i %s %.9Y' -- "$1")
    [[ $forge_about && -f $1 ]] || { forge_fail "cannot read $1" && return; }
    [[ ${forge_about#* } != "$2" ]] || { forge_say same && return; }
    echo "$forge_about"
    if cat -- "$1"; then forge_say_time; else forge_fail "cannot read $1"; fi
}

# ROOT PATH... sets forge_found to those of the paths below ROOT that exist, with no link on the way.
forge_reach() {
    local forge_root=$1 forge_each forge_way
    shift
    forge_found=()
    for forge_each in "${@/#//}"; do
        forge_way=${forge_each%/*}
        while [[ $forge_way && ! -L $forge_root$forge_way ]]; do forge_way=${forge_way%/*}; done
        [[ ! $forge_way && (-e $forge_root$forge_each || -L $forge_root$forge_each) ]] || continue
        forge_found+=("$forge_root$forge_each")
    done
}

# ROOT PATH... removes files, and those of the folders that are then empty.
forge_remove() {
    local forge_each forge_files=() forge_folders=()
    forge_reach "$@"
    for forge_each in "${forge_found[@]}"; do
        # Installers leave read-only folders.
        [[ -w ${forge_each%/*} ]] || chmod u+w -- "${forge_each%/*}"
        if [[ -d $forge_each && ! -L $forge_each ]]; then
            forge_folders+=("$forge_each")
        else
            forge_files+=("$forge_each")
        fi
    done
    rm -f -- "${forge_files[@]}" || { forge_fail "cannot remove a file" && return; }
    ((${#forge_folders[@]} == 0)) || rmdir -- "${forge_folders[@]}" 2>/dev/null
    forge_say ok
}

# ROOT SECONDS/PATH... gives files those times.
forge_touch() {
    local forge_root=$1 forge_time forge_group
    shift
    while (($#)); do
        forge_time=${1%%/*} forge_group=()
        while [[ ${1-} == "$forge_time"/* ]]; do forge_group+=("${1#*/}") && shift; done
        forge_reach "$forge_root" "${forge_group[@]}"
        ((${#forge_found[@]} == 0)) || touch -ch -d "@$forge_time" -- "${forge_found[@]}" ||
            { forge_fail "cannot set the time of a file" && return; }
    done
    forge_say ok
}
