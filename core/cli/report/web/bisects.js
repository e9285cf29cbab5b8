// Each stored search: its outcome, its culprits and its chart.

const OUTCOMES = new Map([
  ["found", ["bad", "Culprit found", "pin"]],
  ["no_regression", ["good", "No regression"]],
  ["good_is_bad", ["warn", "The good end is bad"]],
  ["ambiguous", ["warn", "Ambiguous"]],
]);

function outcomeOf(bisect) {
  return OUTCOMES.get(bisect.outcome) ?? ["warn", "Undecided"];
}

function bisectLink(index) {
  const click = () => (document.getElementById(`bisect-${index}`).open = true);
  return html("a", { href: `#bisect-${index}`, click }, "See the bisect");
}

function effectText(bisect, { op, unit, before, after }) {
  if (!bisect.series.length) {
    return `fails in ${Math.round(100 * before)}% → ${Math.round(100 * after)}% of runs`;
  }
  return [
    html("bdi", null, op),
    ` ${formatNumber(before)} → ${formatValue(after, unit)} `,
    html("strong", null, formatPercent(percentChange(before, after))),
  ];
}

function pagedList(items, render, first) {
  const list = html("ul.plain");
  return [list, paged(list, items, (item) => html("li", null, render(item)), first)];
}

function culpritFacts(bisect, culprit) {
  return facts(
    [
      "Culprit",
      commitLine(culprit.commit, culprit.subject),
      html(
        "p.note",
        null,
        joinParts(
          culprit.author,
          culprit.confidence !== null && formatConfidence(culprit.confidence),
        ),
      ),
    ],
    ["Change", pagedList(culprit.effects, (effect) => effectText(bisect, effect), 5)],
    ["Files", html("code", null, culprit.files)],
  );
}

function bisectBody(bisect) {
  const chart = html("div", null, bisectChart(bisect, 0));
  const choice =
    bisect.series.length > 1 &&
    picker(
      "Operator to chart",
      bisect.series.map(({ op }, i) => [i, op]),
      () => replace(chart, bisectChart(bisect, Number(choice.value))),
    );
  return html(
    "div.bisect-body",
    null,
    html("div", null, choice, chart),
    html(
      "div.bisect-facts",
      null,
      bisect.culprits.map((culprit) => culpritFacts(bisect, culprit)),
      facts(
        bisect.reason && ["Reason", bisect.reason],
        bisect.candidates.length > 0 && [
          "Candidates",
          pagedList(bisect.candidates, (commit) => commitLine(commit), 5),
        ],
        [
          "Range",
          hash(bisect.good),
          " → ",
          hash(bisect.bad),
          bisect.ordered &&
            html(
              "span.note",
              null,
              ` ${plural(bisect.stops.at(-1).place - bisect.stops[0].place, "commit")}`,
            ),
        ],
        [
          "Cost",
          `${plural(bisect.builds ?? 0, "build")}, ${plural(bisect.tests ?? 0, "test run")}`,
          html("p.note", null, joinParts(bisect.strategy, bisect.machine)),
        ],
      ),
    ),
  );
}

// A closed one has no body until it is opened.
function bisectPanel(bisect, index) {
  const panel = html(
    "details.panel.bisect",
    { id: `bisect-${index}`, open: index < 3 && "", toggle: addBody },
    html(
      "summary",
      null,
      badge(...outcomeOf(bisect)),
      html("h3", null, joinParts(bisect.case ?? bisect.type, bisect.op)),
      html(
        "span.summary-commit",
        null,
        bisect.culprits.length > 1
          ? plural(bisect.culprits.length, "culprit")
          : bisect.culprits.map(({ commit, subject }) => commitLine(commit, subject)),
      ),
      html("time.note", null, formatTime(bisect.timestamp)),
    ),
  );
  function addBody() {
    if (panel.open && panel.children.length === 1) panel.append(bisectBody(bisect));
  }
  addBody();
  return panel;
}

function bisectsSection(section) {
  replace(
    section,
    sectionHead("Bisects", report.bisects.length > 1 && "The newest first."),
    report.bisects.length
      ? report.bisects.map(bisectPanel)
      : emptyState(
          "No bisect is stored yet",
          html("code", null, "forge bisect"),
          " finds the commit behind a regression or a failure. Its samples appear here.",
        ),
  );
}
