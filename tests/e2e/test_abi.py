"""Today's header and host, against the header that was released as ABI 1.0."""
import hashlib
import re
import subprocess

import pytest

from conftest import SOURCE

FROZEN = SOURCE / "tests/abi/1.0"
RELEASED = (FROZEN / "forge/plugin.h").read_text()

PROGRAM = r"""
#include <cstdio>
#include <typeinfo>
#include "plugin.h"
#define VALUE(name) std::printf("value %%s %%lld\n", #name, (long long)(name));
#define STRUCT(name) std::printf("struct %%s %%zu\n", #name, sizeof(name));
#define FIELD(type, field) std::printf("field %%s.%%s %%zu %%zu %%s\n", #type, #field, \
    offsetof(type, field), sizeof(type::field), typeid(&type::field).name());
int main() {
%s
}
"""


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, timeout=120,
                          **options).stdout


def field_names(body):
    for declaration in body.split(";")[:-1]:
        call = re.search(r"\(\*\s*(\w+)\)\s*\(", declaration)
        yield from [call[1]] if call else re.findall(r"(\w+)\s*(?:\[\w*\]\s*)*(?:,|$)", declaration)


def layout(header, folder):
    """What the compiler makes of each struct, field, enumerator and numeric macro of a header."""
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", header, flags=re.S)
    lines = [f"VALUE({name})" for name in re.findall(r"#define (FORGE_\w+) +\(?-?\d", code)]
    for kind, name, body in re.findall(r"\b(enum|struct|union) (\w+) \{(.*?)\}", code, re.S):
        if kind == "enum":
            lines += [f"VALUE({item})" for item in re.findall(r"(?:^|,)\s*(\w+)", body)]
        else:
            lines += [f"STRUCT({name})", *(f"FIELD({name}, {each})" for each in field_names(body))]
    assert code.count("};") + len(re.findall(r"\} \w+;", code)) == len(
        re.findall(r"\b(?:enum|struct|union) \w+ \{", code)), "a type was not understood"
    (folder / "plugin.h").write_text(header)
    run("c++", "-x", "c++", "-", "-o", "layout", input=PROGRAM % "\n".join(lines), cwd=folder)
    rows = map(str.split, run(folder / "layout").splitlines())
    return {(kind, name): facts for kind, name, *facts in rows}


def breaks(old, new):
    """Each way in which `new` does more than append to `old`."""
    minor = ("value", "FORGE_ABI_MINOR")
    for key, facts in old.items():
        if key not in new:
            yield f"{key[1]} is gone"
        elif new[key] != facts and key != minor and key[0] != "struct":
            yield f"{key[1]} has changed"
        elif key[0] == "struct" and int(new[key][0]) < int(facts[0]):
            yield f"{key[1]} has shrunk"
    added = [key for key in new if key not in old]
    for kind, name in added:
        # An older plugin's `size` covers its padding, so the host would read that as the field.
        size = old.get(("struct", name.split(".")[0]))
        if kind == "field" and size and int(new[kind, name][0]) < int(size[0]):
            yield f"{name} lies within the old size"
    if added and int(new[minor][0]) <= int(old[minor][0]):
        yield "FORGE_ABI_MINOR must rise"


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    return layout(RELEASED, tmp_path_factory.mktemp("abi"))


def test_frozen_header_is_the_released_one():
    assert hashlib.sha256(RELEASED.encode()).hexdigest() == (
        "e2cf6565c3ff89e4e1e5c18ce4ca727a18367380cbf4ef6ea25e872e99f7ab36")


def test_header_keeps_the_abi(frozen, tmp_path):
    today = layout((SOURCE / "sdk/include/forge/plugin.h").read_text(), tmp_path)
    assert list(breaks(frozen, today)) == []


def test_no_field_is_overlooked(frozen):
    """The fields that were found cover each struct, but for the padding after an int."""
    for (kind, struct), (size, *_) in frozen.items():
        if kind == "struct":
            spans = [(int(facts[0]), int(facts[1])) for (_, name), facts in frozen.items()
                     if name.startswith(struct + ".")]
            ends = [0] + [offset + length for offset, length in spans]
            starts = [offset for offset, _ in spans] + [int(size)]
            assert all(start == end or start - end == end % 8 == 4
                       for start, end in zip(starts, ends)), struct


NEXT_MINOR = {"FORGE_ABI_MINOR 0": "FORGE_ABI_MINOR 1"}


@pytest.mark.parametrize("edits, complaint", [
    ({"uint64_t flags;": "uint64_t flags; int more;", **NEXT_MINOR,
      "FORGE_DONE = 4 ": "FORGE_DONE = 4, FORGE_LATER ",
      "typedef struct forge_json forge_json;":
      "typedef struct forge_json forge_json; struct forge_new { size_t size; };"}, None),
    ({"uint64_t flags;": "uint64_t flags; int more;"}, "FORGE_ABI_MINOR must rise"),
    ({"int pass_fail;": "", "int exact;": "int exact, pass_fail;"},
     "forge_search.exact has changed"),
    ({"uint64_t flags;": ""}, "forge_extractor.flags is gone"),
    ({"uint64_t bytes;": "double bytes;"}, "forge_file.bytes has changed"),
    ({"const char *data, size_t length);": "const char *data, int length);"},
     "forge_command.output has changed"),
    ({"(void *user, const forge_row *row);": "(const forge_row *row, void *user);"},
     "forge_table_service.read has changed"),
    ({"forge_direction better;": "forge_direction better; int more;", **NEXT_MINOR},
     "forge_sample.more lies within the old size"),
    ({"int units_row;": "int units_row; int more;", **NEXT_MINOR}, None),
    ({"double value, low, high;": "double value, low, high, more;", **NEXT_MINOR},
     "forge_culprit.after has changed"),
    ({"FORGE_MARK_PASS = 1,": "FORGE_MARK_PASS = 1, FORGE_MARK_NEW,", **NEXT_MINOR},
     "FORGE_MARK_FAIL has changed"),
    ({"AFTER_FAILURE 2U": "AFTER_FAILURE 4U"}, "FORGE_EXTRACTOR_AFTER_FAILURE has changed"),
])
def test_check_tells_a_break_from_an_append(frozen, tmp_path, edits, complaint):
    found = list(breaks(frozen, layout(edited(edits), tmp_path)))
    assert complaint in found if complaint else found == []


def edited(edits):
    header = RELEASED
    for old, new in edits.items():
        assert old in header
        header = header.replace(old, new, 1)
    return header


def test_check_refuses_a_field_in_tail_padding(tmp_path):
    """No struct of 1.0 ends in padding, but one that gains an int does."""
    first = {"uint64_t flags;": "uint64_t flags; int more;", **NEXT_MINOR}
    second = {**first, "int more;": "int more, later;", "FORGE_ABI_MINOR 1": "FORGE_ABI_MINOR 2"}
    old, new = (layout(edited(edits), tmp_path) for edits in (first, second))
    assert old["struct", "forge_extractor"] == new["struct", "forge_extractor"]
    assert list(breaks(old, new)) == ["forge_extractor.later lies within the old size"]


@pytest.mark.parametrize("kind", ["runner", "extractor", "store", "bisect"])
def test_plugin_of_the_frozen_header_works(forge, kind):
    forge("plugin", "new", kind, "old", ".")
    plugin = forge.home / f"plugins/{kind}-old.so"
    plugin.parent.mkdir(parents=True)
    run("cc", "-shared", "-fPIC", "-Werror", f"-I{FROZEN}", "plugin.c", "-o", plugin, "-lm",
        cwd=forge.root)
    assert [(each["kind"], each["abi"]) for each in forge.json("plugin", "list")["plugins"]
            if each["name"] == "old"] == [(kind, "1.0")]
    assert forge.json("plugin", "check", plugin)["success"]
    if kind == "extractor":
        assert forge.json("extract", "old", "sample.log")["results"] == {
            "matmul": 1500, "softmax": 42.5}
