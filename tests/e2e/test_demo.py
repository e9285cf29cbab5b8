"""The demo of the README, from an installed forge."""
import subprocess

from conftest import BUILD, SOURCE


def test_installed_forge_runs_the_demo_and_names_both_commits(forge):
    prefix = forge.root / "any prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True,
                   capture_output=True)
    demo = subprocess.run([SOURCE / "configs/demo/run", forge.root / "demo"], text=True,
                          env={**forge.env, "FORGE": str(prefix / "bin/forge")},
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert demo.returncode == 0, demo.stdout
    summary = demo.stdout.split("forge found both:")[1]
    assert "Save a subtraction" in summary and "Finish each output element" in summary
    assert "without hints" not in demo.stdout
    page = (forge.root / "demo/report.html").read_text()
    assert all(text in page for text in ('"op":"gelu"', '"outcome":"found"', "golden-softmax"))
    assert "1 failing test, 1 failing suite case" in page
