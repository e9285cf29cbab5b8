# shellcheck shell=sh
# SCRAP COMMAND... runs ssh or srun here, and ends it if forge dies, which closes descriptor 3.
# A line there says that the agent runs: it sees its input end, and gets time to clean up.
scrap=$1
shift
exec 4<&0
"$@" <&4 3<&- 4<&- &
link=$!
exec </dev/null >/dev/null 2>&1 4<&-

# Waits for the link to end, for this many tenths of a second.
await() {
    left=$1
    while [ "$left" -gt 0 ] && kill -0 "$link"; do
        sleep 0.1
        left=$((left - 1))
    done
}

if read -r _ <&3; then
    read -r _ <&3
    await 50
fi
kill "$link" && await 100
[ -z "$scrap" ] || rm -rf -- "$scrap"
kill -s KILL 0
