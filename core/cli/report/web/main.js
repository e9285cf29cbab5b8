// Puts the page together.

// The system's theme, until the button overrides it. A page may be denied its storage.
function setUpTheme() {
  const button = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = null;
  const remember = (action) => {
    try {
      action();
    } catch {
      // The choice then lasts as long as the page.
    }
  };
  function apply() {
    const dark = chosen ? chosen === "dark" : system.matches;
    const label = `Switch to the ${dark ? "light" : "dark"} theme`;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    fill(replace(button), { "aria-label": label, title: label }, [icon(dark ? "sun" : "moon")]);
  }
  button.addEventListener("click", () => {
    chosen = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    remember(() => localStorage.setItem("forge-theme", chosen));
    apply();
  });
  system.addEventListener("change", apply);
  remember(() => (chosen = localStorage.getItem("forge-theme")));
  apply();
}

function setUpKeys() {
  addEventListener("keydown", (event) => {
    const search = document.querySelector("#trends input");
    if (event.key === "Escape") hideTip();
    if (event.key === "/" && search && !event.target.matches("input, select")) {
      event.preventDefault();
      search.focus();
    }
  });
  addEventListener("wheel", hideTip, { passive: true });
  addEventListener("touchmove", (event) => event.target.closest(".chart") || hideTip(), {
    passive: true,
  });
}

document.title = `${report.repo}: ${report.headline}`;
document.getElementById("repo").textContent = report.repo;
document.getElementById("footer").textContent = joinParts(
  report.description,
  `Written by forge ${report.version}`,
  report.cut && "Older runs are left out: --limit 0 reads all",
);
setUpTheme();
setUpKeys();
overviewSection(document.getElementById("overview"));
trendsSection(document.getElementById("trends"));
bisectsSection(document.getElementById("bisects"));
suitesSection(document.getElementById("suites"));
