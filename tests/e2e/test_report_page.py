"""The report's page, in headless Chromium."""
import json
import os
import random
import shutil

import pytest
from conftest import measuring, only_with_all
from report_pages import AWKWARD, awkward_history, measure, write_suite

pytestmark = only_with_all
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update"]
LEFT, UP, DOWN, HOME, END = "\ue012", "\ue013", "\ue015", "\ue011", "\ue010"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from selenium import webdriver
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}",
                 *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        driver.get("about:blank")
        yield driver


class Page:
    def __init__(self, browser, forge):
        self.browser, self.forge = browser, forge
        self.address = (forge.root / "report.html").as_uri()

    def open(self, width=1280, scheme="light"):
        self.forge("report", "ops")
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        self.prefer(scheme)
        self.browser.get(self.address)

    def prefer(self, scheme):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def read(self, expression, *args):
        """Waits for two frames first: charts are drawn once they have a size."""
        return self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => "
            f"arguments[arguments.length - 1]({expression})))", *args)

    def find(self, selector):
        return self.read("document.querySelector(arguments[0])", selector)

    def point_at(self, selector):
        box = self.read("arguments[0].getBoundingClientRect().toJSON()", self.find(selector))
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {
            "type": "mouseMoved", "x": box["x"] + box["width"] / 2, "y": box["y"]})

    def texts(self, selector):
        return self.read("[...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
                         selector)

    def text(self, selector):
        return self.texts(selector)[0]


@pytest.fixture
def page(browser, forge):
    """Every test also shows that the page logs nothing and asks for nothing."""
    browser.get_log("performance")
    opened = Page(browser, forge)
    yield opened
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    assert {event["params"]["request"]["url"] for event in events
            if event["method"] == "Network.requestWillBeSent"} - {"data:,"} == {opened.address}


def test_page_opens_on_what_is_wrong_and_its_chart_answers_keys(repo, forge, page):
    commits = measure(repo, ["add=10 mul=5"] * 3 + ["add=13 mul=5"] * 3)
    page.open()
    assert page.text("h1") == "1 regression" and "+30.0%" in page.text(".card")
    command = forge.json("history", "ops")["changes"][0]["bisect"]
    page.browser.execute_cdp_cmd("Browser.grantPermissions", {
        "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]})
    page.find(".card button").click()
    assert page.browser.execute_async_script(
        "navigator.clipboard.readText().then(arguments[0])") == command
    assert page.texts(".pennant") == ["+30.0%"] and "us" in page.text(".caption")
    page.find("#trends .chart svg").send_keys(LEFT * 3)
    assert all(part in page.text("#tip") for part in ("10 us", commits[2][:7], "Commit 2"))
    page.point_at(".dot:last-of-type")
    assert "13 us" in page.text("#tip") and "Commit 5" in page.text("#tip")
    page.find(".trend-list").send_keys(DOWN)
    assert page.text(".trend-detail h3") == "mul" and page.texts(".pennant") == []
    page.find(".card h3 a").click()
    assert page.text(".trend-detail h3") == "add"


def test_users_text_stays_text_even_on_a_narrow_screen(repo, page):
    awkward_history(repo)
    page.open(width=360)
    page.find("#overview .more").click()
    assert set(page.texts(".card h3")) == {*AWKWARD, "<img onerror=x>"}
    assert " ".join(AWKWARD) in page.text(".bisect-facts") and "<i>|" in page.text(".caption")
    assert page.texts(".cases tbody th") == ["__proto__", "层归一化", "<img onerror=x>"]
    for query, name in [("归一", "层归一化"), ("bad", "bad\ufffd"), ("proto", "__proto__")]:
        page.find("#trends input").clear()
        page.find("#trends input").send_keys(query)
        assert page.texts(".trend-row strong") == page.texts(".trend-detail h3") == [name]
    assert page.texts("img, b, i, u") == [] and len(page.texts("script")) == 2
    assert page.read("document.documentElement.scrollWidth") <= 360


def test_empty_page_follows_the_system_theme_until_the_button_is_pressed(repo, page):
    def background():
        return page.read("getComputedStyle(document.body).backgroundColor")
    measure(repo, [])
    page.open(scheme="dark")
    assert page.text("h1") == "No runs to judge by" and len(page.texts("section > .empty")) == 3
    dark = background()
    page.prefer("light")
    assert background() != dark
    page.find("#theme").click()
    assert background() == dark
    page.open(scheme="light")
    assert background() == dark
    page.browser.execute_script("localStorage.clear()")


def test_policy_stops_markup_and_requests(repo, page):
    measure(repo, [])
    page.open()
    attempt = "try { document.body.innerHTML = '<b>' } catch (error) { return error.name }"
    assert page.browser.execute_script(attempt) == "TypeError"
    assert page.browser.execute_async_script(
        "fetch('data:,').then(() => 'loaded', () => 'refused').then(arguments[0])") == "refused"
    assert page.browser.get_log("browser")


def test_bisects_show_samples_skips_and_culprits(repo, forge, page):
    repo.configure(build={"command": "test $(cat number) != 4"},
                   tests={"accuracy": {"command": "test $(cat number) -lt 4"},
                          "performance": measuring("cat out", unit="us")})
    commits = repo.history(10, lambda i: {"out": f"add={10 + 10 * (i > 6)} mul={5 + 5 * (i > 1)}"})
    forge("bisect", "ops", "-g", commits[0], "-t", "acc", status=4)
    forge("bisect", "ops", "-g", commits[0], "-t", "perf")
    page.open()
    assert page.texts("summary .badge") == ["Culprit found", "Ambiguous"]
    for op, culprit in [("mul", 2), ("add", 7)]:
        page.find("#bisect-0 select").send_keys(op, "\t")
        assert page.text("#bisect-0 .caption") == f"{op} · us"
        blamed = page.read("document.querySelector('#bisect-0 .pennant text').getAttribute('x')")
        assert page.text(f"#bisect-0 .tick.mono[x='{blamed}']") == commits[culprit][:7]
    assert page.texts("#bisect-1 .legend li")[:3] == ["Passed", "Failed", "Skipped"]
    assert len(page.texts("#bisect-1 .chart .skip")) == 1
    page.find("#bisect-1 .chart svg").send_keys(HOME)
    assert "Good end" in page.text("#tip") and "passed" in page.text("#tip")


def test_grid_shows_each_case_in_each_run(repo, forge, page):
    repo.configure(suites="e2e.yaml")
    write_suite(repo, {"mul": "true", "add": "test ! -e {repo_path}/broken"})
    forge("suite", "ops")
    repo.commit({"broken": ""})
    failed = forge.json("suite", "ops", status=1)["cases"][1]
    page.open()
    assert page.texts(".cases tbody tr") == ["add✓✕", "mul✓✓"]
    archive = os.path.dirname(failed["artifact_dir"])
    assert archive in page.text(".run-detail") and archive in page.text(".card")
    page.find(".cell[tabindex]").send_keys(DOWN, LEFT)
    assert "add: passed" in page.text("#tip") and "every case passed" in page.text(".run-detail")
    page.find("#suites input").send_keys("MUL")
    assert page.texts(".cases tbody th") == ["mul"]


def test_thousand_operators_are_searched_and_sorted_with_few_drawn(repo, page):
    chance = random.Random(5)
    measure(repo, [" ".join(f"Op_{n}={(n + 1) * chance.gauss(1 + (n == 617 and i > 5), 0.01):.5g}"
                            for n in range(1000)) for i in range(12)])
    page.open()
    assert page.text(".trend-detail h3") == "Op_617" and len(page.texts(".trend-row")) < 30
    page.find("option[value=Name]").click()
    page.find(".trend-list").send_keys(END, UP)
    assert page.text(".trend-row[aria-selected=true] strong") == "Op_998"
    assert len(page.texts(".trend-row")) < 30
    page.find(".trend-list").send_keys("/", "op99")
    assert page.text(".trend-count") == "11 of 1,000 trends"
    page.find("option[value=regressed]").click()
    assert "No operator matches" in page.text(".trend-detail")
