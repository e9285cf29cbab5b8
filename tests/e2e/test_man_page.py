"""forge(1), as man renders it, against --help."""
import re
import subprocess

import pytest

from conftest import BUILD, SOURCE

PAGE = BUILD / "share/man/man1/forge.1"


def commands(forge):
    listing = forge("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z]+(?: [a-z]+(?= ))?)", listing, re.M)


def flags_of(forge, *command):
    return set(re.findall(r"^  (?:-\w,|   ) (--[-\w]+)", forge(*command, "--help").stdout, re.M))


@pytest.fixture
def page(forge):
    return subprocess.run(["man", "-l", PAGE], env={**forge.env, "MANWIDTH": "500"}, text=True,
                          check=True, capture_output=True).stdout


@pytest.mark.parametrize("device", ["utf8", "ascii"])
def test_it_renders_without_a_warning(device):
    result = subprocess.run(["groff", "-man", "-ww", "-z", f"-T{device}", PAGE], text=True,
                            capture_output=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_man_can_index_it():
    assert "forge - build" in subprocess.check_output(["lexgrog", PAGE], text=True)


def test_it_has_all_that_help_has(forge, page):
    top, *sections = re.split(r"^   forge ", page, flags=re.M)
    assert forge("--version").stdout.split(" (")[0] in page and "@" not in top
    assert len(commands(forge)) > 30
    for name, section in zip(commands(forge), sections, strict=True):
        usage, _, summary, *lines = forge(*name.split(), "--help").stdout.splitlines()
        assert usage == f"Usage: forge {section.splitlines()[0]} [options]"
        place = section
        for line in [summary, *lines]:
            if line.endswith(":"):
                place = top if line == "Global options:" else section
            else:
                assert " ".join(line.split()) in " ".join(place.split()), name


def test_it_names_each_variable_of_the_environment(page):
    sources = "".join(path.read_text() for path in SOURCE.glob("core/**/*.c"))
    names = set(re.findall(r'getenv\("((?:FORGE|OPTOOL)_\w+)"', sources))
    assert "FORGE_HOME" in names
    assert {name for name in names if name not in page} == set()
