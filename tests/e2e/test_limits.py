"""Input past a limit is refused by name, and input at the limit works."""
import json
import sys

import pytest
from conftest import SOURCE

sys.path.append(str(SOURCE / "tests/bench"))
from limit_inputs import INPUTS  # noqa: E402


def each_with(field):
    return pytest.mark.parametrize("item", [item for item in INPUTS if getattr(item, field)],
                                   ids=lambda item: item.name)


@each_with("over")
def test_refusal_names_the_limit(forge, item):
    result = forge(*item.make(forge.root, item.over), "--json", status=item.status)
    assert item.words in json.loads(result.stdout)["error"]
    assert len(result.stderr) < 20_000


@each_with("under")
def test_input_at_the_limit_works(forge, item):
    document = forge.json(*item.make(forge.root, item.under))
    assert document.get("valid") or document["success"]
