"""The manual's examples run, and its links lead somewhere."""
import json
import re
import shlex
import subprocess

import pytest
from conftest import SOURCE, Repo

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
# test_sdk, test_vendor and test_packages follow the first three.
RUN_ELSEWHERE = {"plugins.md", "profilers.md", "install.md", "tutorial.md"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def forge_lines(page):
    """Without those that name a server, which would not be ours."""
    return [line for block in blocks(page, "sh") for line in block.splitlines()
            if line.startswith("forge ") and "example.com" not in line]


@pytest.fixture
def shell(forge):
    """Runs bash as a user with an empty home, and stops the daemon that it may have started."""
    forge.env.update(HOME=str(forge.root), PATH=f"{forge.program.parent}:{forge.env['PATH']}",
                     GIT_AUTHOR_NAME="T", GIT_AUTHOR_EMAIL="t@example.com",
                     GIT_COMMITTER_NAME="T", GIT_COMMITTER_EMAIL="t@example.com")
    del forge.env["FORGE_HOME"]

    def run(script, cwd):
        done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=cwd, env=forge.env,
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode == 0, f"{script}\n{done.stdout}"
        return done.stdout

    yield run
    forge("daemon", "stop")


def test_tutorial(forge, shell):
    page = SOURCE / "docs/tutorial.md"
    output = shell("".join(blocks(page, "sh")), forge.root)
    for shown in blocks(page, "text"):
        assert " ".join(shown.split()) in " ".join(output.split())
    assert "Change 13" in (forge.root / "ops/report.html").read_text()


def make_my_ops(forge, page):
    """The repository of the examples, with a page's own config or else the README's."""
    repo = Repo(forge, "src/my_ops")
    repo.commit({
        ".gitignore": "out/\n", "check.py": "", "cost": 10,
        "build.sh": "set -e; test ! -e unbuildable; mkdir -p out; date +%N >out/libops.so\n"
                    "echo \"echo matmul: $(cat cost) us\" >out/bench; chmod +x out/bench",
        "e2e.yaml": "cases: [{id: add_fp16, command: 'test ! -e {repo_path}/wrong'}]"})
    for name in ("v1.0", "v1.2"):
        repo.git("tag", name)
    repo.git("branch", "my-branch")
    repo.commit({"cost": 13})
    repo.write({"out/perf.csv": "Op,Time (us)\nmatmul,3\n", "out.bin": "\0<", "golden.bin": "\0<",
                "reports/a.xml": '<testsuite><testcase name="add"/></testsuite>',
                "out.json": json.dumps({"benchmarks": [
                    {"name": "BM_MatMul", "real_time": 1, "time_unit": "us"}]})})
    whole = [text for source in (page, PAGES[0]) for text in blocks(source, "json")
             if '"name": "my_ops"' in text and '"runner"' not in text]
    config = forge.root / ".forge/configs/my_ops.json"
    config.parent.mkdir(parents=True)
    config.write_text(json.dumps({"suites": "e2e.yaml", "workspace": {"isolated": True},
                                  **json.loads(whole[0])}))
    return repo


def plant_fault(repo, line):
    """Commits what the line searches for."""
    if "-t build" in line:
        repo.commit({"unbuildable": ""})
    elif "--case" in line:
        repo.commit({"wrong": ""})
    elif "-t acc" in line:
        repo.commit({"check.py": "print('Compare failed')"})
    else:
        return False
    return True


@pytest.mark.parametrize("page", [page for page in PAGES if forge_lines(page)
                                  and page.name not in RUN_ELSEWHERE], ids=lambda page: page.name)
def test_commands_of_a_page(forge, shell, page):
    repo = make_my_ops(forge, page)
    shell("forge test my_ops -t perf --commit v1.2; forge build my_ops", repo.path)
    task = ""
    for line in forge_lines(page):
        planted = line.startswith("forge bisect") and plant_fault(repo, line)
        output = shell(re.sub(r"task_\w+", task, line.replace("forge init", "forge init other")),
                       repo.path)
        if "--daemon" in line:
            task = re.search(r"task_\w+", output)[0]
            forge("task", "wait", task)
        if planted:
            repo.git("reset", "-q", "--hard", "HEAD~1")


def command_names(forge):
    listed = forge("--help").stdout.split("Commands:")[1].split("Global options:")[0]
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)", listed, re.M)


def test_examples_of_help_have_only_flags_that_exist(forge):
    for name in command_names(forge):
        for line in forge(*name.split(), "--help").stdout.split("Examples:")[1].strip().split("\n"):
            assert "plugin ABI" in forge(*shlex.split(line)[1:], "--version").text, line


def test_every_command_is_in_the_manual(forge):
    text = (SOURCE / "docs/cli.md").read_text()
    assert [name for name in command_names(forge) if f"`{name.split()[0]}" not in text] == []


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", title).strip().lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_links_lead_somewhere_and_the_readme_to_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, path)
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
