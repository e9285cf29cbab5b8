"""What the report's tests share: histories made by the real binary, and the page's document."""
import json
import re

from conftest import measuring

# Markup of HTML, Markdown and the page's template, and names that JavaScript objects have.
AWKWARD = ["</script><b>x", "<img/src=x/onerror=document.title=1>", "__proto__", "constructor",
           "<!--<script>", "层归一化", "a|b`c``", "a\\|b\\", "@someone#12", "[x](y)*z*&amp;",
           "@SCRIPT@"]
LINES = {"type": "stdout", "pattern": r"(?m)^(?P<op>.+) (?P<value>\S+)$", "unit": "us"}


def measure(repo, outputs, result=None, **config):
    """Commits each text as the test's output, and tests it. Returns the commits."""
    repo.configure(tests={"performance": measuring("cat out", **{"unit": "us", **(result or {})})},
                   **config)
    commits = []
    for output in outputs:
        commits.append(repo.commit({"out": output}, f"Commit {len(commits)}"))
        repo.forge("test", "ops")
    return commits


def write_suite(repo, commands):
    cases = [{"id": name, "command": command} for name, command in commands.items()]
    return repo.commit({"e2e.yaml": json.dumps({"cases": cases}, ensure_ascii=False)})


def document(forge, *args):
    """The data in a new report."""
    page = forge("report", "ops", "-o", "-", *args).stdout
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])


def awkward_history(repo):
    """Every awkward text as an operator, a subject, a unit, a machine and what a case expects."""
    forge, everything = repo.forge, " ".join(AWKWARD)
    cases = [{"id": name, "command": "true", "expect": {"stdout_contains": everything}}
             for name in ("__proto__", "层归一化", "<img onerror=x>")]
    repo.configure(tests={"performance": {"command": "cat out",
                                          "result": {**LINES, "unit": "<i>|"}}},
                   runner={"type": "local", "machine": "<u>lab"}, suites="e2e.yaml",
                   description=everything)
    repo.commit({"e2e.yaml": json.dumps({"cases": cases}, ensure_ascii=False)})
    commits = []
    for i in range(6):
        value = 10 if i < 3 else 20
        repo.write({"out": "".join(f"{name} {value}\n" for name in AWKWARD)})
        with open(repo.path / "out", "ab") as out:
            out.write(b"bad\xff 5\n")
        repo.git("add", "out")
        commits.append(repo.commit(subject=everything))
        forge("test", "ops")
    forge("suite", "ops", status=1)
    forge("bisect", "ops", "--good", commits[0], "--op", AWKWARD[0])
    return commits
