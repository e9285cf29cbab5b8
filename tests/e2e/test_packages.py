"""forge as users get it: from a .deb, from a tarball on a bare host, and from a fresh clone."""
import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from conftest import BUILD, SOURCE, measuring, only_with_all

pytestmark = [only_with_all, pytest.mark.skipif(
    "FORGE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text(), reason="is not packaged")]

VENDORS = sorted(f"forge-{path.parent.name}"
                 for path in SOURCE.glob("plugins/vendor/*/CMakeLists.txt"))
STOCK = {f"{kind}-{name}.so" for path in SOURCE.glob("plugins/*/*/CMakeLists.txt")
         for kind, name in re.findall(r"forge_stock_plugin\((\w+) (\w+)", path.read_text())}
NAMES = ["forge", "forge-sdk", "forge-postgres", *VENDORS]
PROFILERS = {f"extractor-{name}.so" for name in ("msprof", "ncu", "nsys", "rocprof")}


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, timeout=500, **options)
    assert done.returncode == status, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def packages():
    """By a builder whose umask must not show."""
    run("cmake", "--build", BUILD, "--target", "packages", umask=0o077)
    return BUILD / "packages"


def deb(packages, name):
    found, = packages.glob(f"{name}_*.deb")
    return found


def tarball(packages, name):
    found, = packages.glob(f"{name}-[0-9]*.tar.gz")
    return found


def unpack(packages, prefix, names=NAMES):
    prefix.mkdir(parents=True)
    for name in names:
        run("tar", "-xf", tarball(packages, name), "-C", prefix)


def assert_bisects(forge, repo):
    commits = repo.history(9, lambda i: {"times": f"add={100 if i < 6 else 150}"})
    config = repo.configure(build={"command": "cp times built", "artifacts": ["built"]},
                            tests={"performance": measuring("cat built")})
    done = forge("bisect", config, "--good", commits[0], "-t", "perf", "--json")
    assert [found["commit"] for found in json.loads(done.stdout)["culprits"]] == [commits[6]]
    assert "without hints" not in done.stderr


def loaded_plugins(forge):
    return {Path(plugin["path"]).name for plugin in forge.json("plugin", "list")["plugins"]
            if plugin.get("abi")}


def assert_builds_a_plugin(forge, prefix):
    forge("plugin", "new", "extractor", "mine", "mine")
    source = forge.root / "mine"
    run("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", source / "build")
    assert "100% tests passed" in run("ctest", cwd=source / "build", env=forge.env)


def assert_tidy(path):
    """Checks a tar file, and returns the names of its files."""
    with tarfile.open(path) as archive:
        for member in archive:
            program = member.isdir() or member.mode & 0o100
            assert (member.uid, member.gid) == (0, 0), member.name
            assert member.issym() or member.mode == (0o755 if program else 0o644), member.name
            content = archive.extractfile(member).read() if member.isfile() else b""
            if content.startswith(b"\x7fELF"):
                assert b"\0.symtab\0" not in content and b".debug_info" not in content, member.name
        return [member.name for member in archive if not member.isdir()]


@pytest.mark.parametrize("kind", ["deb", "tarball"])
def test_files_are_tidy_and_in_one_package_each(packages, tmp_path, kind):
    files = []
    for name in NAMES:
        path = tarball(packages, name)
        if kind == "deb":
            path = tmp_path / "files.tar"
            path.write_bytes(subprocess.check_output(["dpkg-deb", "--fsys-tarfile",
                                                      deb(packages, name)]))
        files += [file.removeprefix("./usr/") for file in assert_tidy(path)]
    assert len(files) == len(set(files))
    assert len(list(packages.iterdir())) == 2 * len(NAMES)
    assert any("/bundled/" in file for file in files) == (kind == "tarball")
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "all")
    installed = {path.name for path in (tmp_path / "all").rglob("*") if path.is_file()}
    assert {"install.md", "plugin.h"} <= installed
    assert installed <= {Path(file).name.removesuffix(".gz") for file in files}


def test_deb_dependencies(packages):
    def needs(name):
        field = run("dpkg-deb", "--field", deb(packages, name), "Depends")
        return {each.split()[0] for each in field.split(",")}
    assert {"bash", "git", "libc6", "libcsv3", "libexpat1"} <= needs("forge")
    assert "libpq5" not in needs("forge")
    assert {"forge", "libpq5"} <= needs("forge-postgres")


@pytest.fixture
def dpkg(forge):
    """Installs below root/, with a copy of the list of this machine's packages."""
    root = forge.root / "root"
    (root / "var/lib/dpkg/updates").mkdir(parents=True)
    (root / "var/lib/dpkg/status").write_text("\n\n".join(
        entry for entry in Path("/var/lib/dpkg/status").read_text().split("\n\n")
        if not re.match(r"Package: (forge|snap\n)", entry)))
    # A package's script would refresh this machine's cache of libraries.
    (root / "ldconfig").symlink_to(shutil.which("true"))
    env = {"PATH": f"{root}:{os.environ['PATH']}:/usr/sbin:/sbin"}
    return lambda *args, status=0: run(
        "dpkg", f"--root={root}", f"--log={root}/log", "--force-not-root",
        "--force-script-chrootless", *args, status=status, env=env)


def test_deb_installs_bisects_and_goes(packages, dpkg, forge, repo):
    assert "depends on forge-abi-1 (>= 1." in dpkg("--install", deb(packages, VENDORS[0]), status=1)
    dpkg("--install", *(deb(packages, name) for name in NAMES))
    prefix = forge.root / "root/usr"
    forge.program = prefix / "bin/forge"
    assert loaded_plugins(forge) == STOCK | PROFILERS
    assert_bisects(forge, repo)
    assert_builds_a_plugin(forge, prefix)
    dpkg("--purge", *NAMES)
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == []


def bare_root(root):
    """glibc, bash, coreutils and git. Their libraries lie where only they find them."""
    programs = [path for path in run("dpkg-query", "--listfiles", "coreutils").split("\n")
                if "/bin/" in path] + [shutil.which("bash"), shutil.which("git")]
    glibc = [Path(path) for path in run("dpkg-query", "--listfiles", "libc6").split("\n")
             if path.startswith(("/lib", "/usr/lib")) and Path(path).is_file()]
    for folder in ("usr/bin", "private"):
        (root / folder).mkdir(parents=True)
    (root / "bin").symlink_to("usr/bin")
    (root / "bin/sh").symlink_to("bash")
    for path in glibc:
        (root / path.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, root / path.relative_to("/"))
    for library in set(re.findall(r"=> (/\S+)", run("ldd", *programs))):
        if Path(library).name not in {path.name for path in glibc}:
            shutil.copy(library, root / "private")
    copies = [shutil.copy(program, root / "usr/bin") for program in programs]
    run("patchelf", "--force-rpath", "--set-rpath", "/private", *copies)


@pytest.fixture(scope="module")
def host(packages, tmp_path_factory):
    root = tmp_path_factory.mktemp("bare")
    bare_root(root)
    unpack(packages, root / "opt/a b/forge")
    (root / "usr/bin/forge").symlink_to("../../opt/a b/forge/bin/forge")
    return root


@pytest.fixture
def bare(forge, host, tmp_path_factory):
    """forge on the bare host: read-only, with no network, as a user who has no passwd entry."""
    mounts = [word for top in host.iterdir() for word in ("--ro-bind", top, f"/{top.name}")]
    words = ["bwrap", "--unshare-all", "--die-with-parent", "--uid", 1000, "--gid", 1000,
             "--cap-drop", "ALL", *mounts, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp",
             "--bind", forge.root, forge.root, "--clearenv", "--setenv", "PATH", "/usr/bin",
             "--setenv", "HOME", forge.root, "forge"]
    forge.program = tmp_path_factory.mktemp("enter") / "forge"
    forge.program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    forge.program.chmod(0o755)
    return forge


def test_tarball_bisects_on_a_bare_host(bare, repo):
    assert loaded_plugins(bare) == STOCK | PROFILERS
    assert_bisects(bare, repo)


def test_tarball_leaves_steps_their_own_libraries(bare, repo):
    config = repo.configure(tests={"performance": measuring(
        '[[ -z ${!LD_*} && $(</proc/self/maps) != *bundled* ]] && echo "user=$UID"')})
    assert bare.json("test", config, "-t", "perf")["results"] == {"user": 1000}


def test_tarball_converts_with_the_hosts_glibc(bare, repo):
    (repo.path / "out.txt").write_bytes("加法=3\n".encode("gbk"))
    config = repo.configure(tests={"performance": measuring("cat out.txt", encoding="GBK")})
    assert bare.json("test", config, "-t", "perf")["results"] == {"加法": 3}


def test_tarball_prefers_its_own_libraries(packages, forge, repo):
    """Toolkits put theirs on LD_LIBRARY_PATH."""
    prefix, toolkit = forge.root / "prefix", forge.root / "toolkit"
    unpack(packages, prefix)
    toolkit.mkdir()
    for library in prefix.glob("lib/forge/bundled/*/*"):
        (toolkit / library.name).write_text("broken")
    forge.program = prefix / "bin/forge"
    assert_builds_a_plugin(forge, prefix)
    forge.env["LD_LIBRARY_PATH"] = str(toolkit)
    assert loaded_plugins(forge) == STOCK | PROFILERS


def test_tarball_has_the_licences_of_its_libraries(host):
    prefix = host / "opt/a b/forge"
    libraries = {path.name for path in prefix.glob("lib/forge/bundled/*/*")}
    assert "libglib-2.0.so.0" in libraries and "libc.so.6" not in libraries
    owners = re.findall(r"^([^:\s]+):", run("dpkg-query", "--search", *(
        f"*-linux-*/{name}" for name in libraries)), re.M)
    assert set(owners) == {path.parent.name.split("_")[0]
                           for path in prefix.glob("share/doc/*/bundled/*/copyright")}
    assert (prefix / "share/doc/forge/bundled/common-licenses/LGPL-2.1").is_file()
    assert re.search(r"^GLIBC_2\.\d+ bin/forge$",
                     (prefix / "share/doc/forge/bundled/glibc.txt").read_text(), re.M)


def test_clone_builds_installs_and_bisects(forge, repo):
    """The last commit, where pkg-config knows no libpq, by the commands of the manual."""
    clone, known = forge.root / "a clone", forge.root / "pkgconfig"
    run("git", "clone", "--quiet", "--depth", 1, SOURCE.as_uri(), clone)
    known.mkdir()
    for folder in run("pkg-config", "--variable", "pc_path", "pkg-config").strip().split(":"):
        for path in Path(folder).glob("*.pc"):
            if path.name != "libpq.pc":
                shutil.copy(path, known)
    commands, = re.findall(r"```sh\n(cmake -S[^`]*--install[^`]*)```",
                           (clone / "docs/install.md").read_text())
    env = {**forge.env, "HOME": str(forge.root), "PKG_CONFIG_LIBDIR": str(known)}
    printed = run("sh", "-ec", commands, cwd=clone, env=env)
    assert run("git", "status", "--porcelain", cwd=clone) == ""
    shutil.rmtree(clone)
    forge.program = forge.root / ".local/bin/forge"
    assert re.search("postgres.*left out.*libpq", printed)
    assert loaded_plugins(forge) == STOCK - {"store-postgres.so"}
    assert_bisects(forge, repo)
