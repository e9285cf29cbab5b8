"""What wide.py times: each command, and the plainest tool that does the same job."""
from typing import NamedTuple


class Row(NamedTuple):
    command: str  # As `forge --help` names it, with a remark in brackets if it has several rows.
    ours: str  # $forge, $good and the like are replaced first.
    peer_name: str = ""
    peer: str = ""
    prepare: str = "true"  # Before each run of either.


MAKE = "make -s -C repo -f ../Makefile"
ONE_OPERATOR = "jq -c 'select(.results.op1) | [.commit, .results.op1]'"
RECORDS = "find home/results/past -name '*_test_*' -exec"
IS_RUNNING = "until $forge task show $$(cat id) | grep -q ' running '; do sleep 0.01; done"
SUBMIT_SLEEPER = "$forge task ops sleep --daemon | grep -o 'task_[0-9a-f]*' >id"

ROWS = [
    Row("init", "env -C repo $forge init fresh", "git init", "git init -q fresh",
        "rm -rf fresh home/configs/fresh.json"),
    Row("list", "$forge list", "jq", "jq -r .name configs/*.json", "rm -f home/configs/fresh.json"),
    Row("show", "$forge show ops", "jq", "jq . configs/ops.json"),
    Row("validate", "$forge validate ops", "Python jsonschema",
        "$python -m jsonschema -i configs/ops.json schema.json"),
    Row("task", "$forge task ops it", "make", MAKE),
    Row("build", "$forge build ops", "make", MAKE),
    Row("test", "$forge test ops -t acc", "make", MAKE),
    Row("run", "$forge run ops -t acc", "make", f"{MAKE} all again"),
    Row("workflow", "$forge workflow ops ci", "make", f"{MAKE} all again"),
    Row("build (two commits)", "$forge build ops -c $good && $forge build ops -c HEAD",
        "git checkout, make",
        "for c in $good main; do git -C tree checkout -q --detach $$c; "
        "make -s -C tree -f ../Makefile; done"),
    Row("compare", "$forge compare quick $good HEAD -t perf", "git checkout, hyperfine",
        "git -C tree checkout -q --detach $good; git -C tree2 checkout -q --detach main; "
        "hyperfine -N -r 3 'cat out' 'cat out'"),
    Row("bisect", "$forge bisect quick -g $good -t acc", "git bisect run",
        "cd tree; git bisect start main $good; git bisect run test ! -e broken; git bisect reset"),
    Row("clean", "$forge clean quick", "git worktree remove", "git -C repo worktree remove ../gone",
        "$forge clean quick; $forge build quick -c HEAD; test -e gone || "
        "git -C repo worktree add -q --detach ../gone"),
    Row("history", "$forge history past --op op1 --limit 0", "jq",
        f"{RECORDS} {ONE_OPERATOR} {{}} +"),
    Row("report", "$forge report past --limit 0", "jq",
        f"{RECORDS} jq -c '[.commit, .results]' {{}} +"),
    Row("store copy", "$forge store copy past --to sqlite", "sqlite3",
        "sqlite3 copy.db \"CREATE TABLE r(name PRIMARY KEY, data); "
        "INSERT INTO r SELECT name, data FROM fsdir('home/results/past')\"",
        "rm -f copy.db home/results.db*"),
    Row("suite", "$forge suite cases", "ctest", "ctest --test-dir ctest"),
    Row("flakes", "$forge flakes cases", "jq",
        "jq -s 'map(.passed[]) | group_by(.) | map([.[0], length])' home/results/cases/*.json"),
    Row("trace", "$forge trace wanted", "grep", "grep ^wanted home/trace.1"),
    Row("extract", "$forge extract csv table.csv --set op_column=op --set value_column=time",
        "awk", "awk -F, 'NR > 1 {t[$$1] = $$3 + 0} END {for (op in t) print op, t[op]}' table.csv"),
    Row("daemon start", "$forge daemon start", "task-spooler", "tsp", "$forge daemon stop; tsp -K"),
    Row("daemon stop", "$forge daemon stop", "task-spooler", "tsp -K", "$forge daemon start; tsp"),
    Row("daemon status", "$forge daemon status", "task-spooler", "tsp -S", "$fill"),
    Row("task list", "$forge task list --all", "task-spooler", "tsp -l"),
    Row("task show", "$forge task show $task", "task-spooler", "tsp -i 0"),
    Row("task wait", "$forge task wait $task", "task-spooler", "tsp -w 0"),
    Row("task (--daemon)", "$forge task quick it --daemon", "task-spooler", "tsp true"),
    Row("task cancel", "$forge task cancel $$(cat id)", "task-spooler",
        "tsp -k $$(cat tsp_id); tsp -w $$(cat tsp_id) || true",
        "$forge task cancel $$(cat id); tsp -k $$(cat tsp_id); "
        f"{SUBMIT_SLEEPER}; tsp sleep 60 >tsp_id; {IS_RUNNING}"),
    Row("task resume", "$forge task resume $$(cat id)",
        prepare="$forge daemon start; $forge task cancel $$(cat id); "
        f"{SUBMIT_SLEEPER}; {IS_RUNNING}; $forge daemon stop"),
    Row("daemon install", "$forge daemon install --user"),
    Row("daemon uninstall", "$forge daemon uninstall --user",
        prepare="$forge daemon install --user"),
    Row("plugin list", "$forge plugin list"),
    Row("plugin show", "$forge plugin show csv"),
    Row("plugin new", "$forge plugin new extractor mine mine", prepare="rm -rf mine"),
    Row("plugin check", "$forge plugin check $plugins/extractor-stdout.so"),
    Row("doctor", "$forge doctor ops"),
    Row("schema", "$forge schema"),
    Row("completion", "$forge completion bash 'forge task ops i'"),
]
