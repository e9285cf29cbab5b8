// What has regressed and what is red, each with its next step.

// A row for facts(): the culprit if a bisect has found it, or else the command to run.
function nextStep({ culprit, command, good, searched }) {
  if (culprit) {
    return [
      "Culprit",
      html(
        "div.pinned",
        null,
        commitLine(culprit.commit),
        html(
          "span.note",
          null,
          joinParts(
            culprit.op && `for ${culprit.op}`,
            culprit.confidence !== null && formatConfidence(culprit.confidence),
          ),
          " ",
          bisectLink(culprit.bisect),
        ),
      ),
    ];
  }
  return (
    command && [
      good === null ? "Run again" : "Next step",
      copyable(command, "command"),
      searched !== undefined &&
        html(
          "p.note",
          null,
          `Searched before: ${outcomeOf(report.bisects[searched])[1].toLowerCase()}. `,
          bisectLink(searched),
        ),
    ]
  );
}

function card(kind, title, note, aside, ...rows) {
  return html(
    "article.panel.card",
    null,
    html(
      "div.card-head",
      null,
      html(
        "div",
        null,
        html("div.card-title", null, kind, html("h3", null, title)),
        html("p.note", null, note),
      ),
      aside,
    ),
    facts(...rows),
  );
}

function regressionCard(entry) {
  const trend = report.trends[entry.trend];
  const shift = trend.shifts[entry.shift];
  const link = { href: "#trends", click: () => showTrend(trend) };
  const newest = pointsOf(trend).at(-1).commit;
  return card(
    badge("bad", "Regressed", shift.after < shift.before ? "down" : "up"),
    html("a", link, html("bdi", null, trend.op)),
    trackName(report.tracks[trend.track]),
    html(
      "div.card-figure",
      null,
      sparkline(trend, 110, 38),
      html("strong", null, formatPercent(shift.percent)),
    ),
    [
      "Change",
      `${formatNumber(shift.before)} → ${formatValue(shift.after, trend.unit)}`,
      html(
        "span.note",
        null,
        shift !== trend.shifts.at(-1) && `, now ${formatValue(trend.level, trend.unit)}`,
        report.head !== null && newest !== report.head && [", last measured at ", hash(newest)],
      ),
    ],
    !entry.culprit && ["First seen", commitLine(shift.commit)],
    nextStep(entry),
  );
}

function redCard(kind, entry) {
  const history = joinParts(
    plural(entry.failures, "failed run"),
    entry.wavers && "has also passed there",
    entry.good === null && entry.commit !== null && "no earlier commit is known to pass",
  );
  return card(
    badge("bad", kind),
    html("bdi", null, joinParts(entry.name, entry.op)),
    joinParts(
      entry.suite && `suite ${entry.suite}`,
      entry.critical && "critical",
      entry.machine,
      ...entry.variables,
      formatTime(entry.time),
    ),
    null,
    entry.cause && ["Cause", entry.cause, entry.checks && [": ", html("bdi", null, entry.checks)]],
    !entry.culprit &&
      entry.bad !== null && ["First seen", commitLine(entry.bad), html("p.note", null, history)],
    entry.commit !== report.head && ["Last run", commitLine(entry.commit)],
    nextStep(entry),
    archiveFact(entry) || (entry.log && ["Log", copyable(entry.log, "log's path")]),
  );
}

function findingCard(entry) {
  const title = html("bdi", null, joinParts(entry.name, entry.op));
  return card(badge("bad", "Bisected"), title, entry.machine, null, nextStep(entry));
}

// Without anything to count in, a zero would claim too much.
function tile(target, name, count, known, note, tone = count ? "bad" : "good") {
  return html(
    `a.panel.tile.${known ? tone : "none"}`,
    { href: target },
    html("span.tile-name", null, name, icon(tone === "bad" ? "warn" : tone)),
    html("strong", null, known ? count.toLocaleString("en-US") : "–"),
    html("span.note", null, known ? note : "no data"),
  );
}

function tiles() {
  const { trends, regressions, bisects } = report;
  const improved = trends.filter((trend) => stateOf(trend) === "improved").length;
  const found = new Set(bisects.flatMap((bisect) => bisect.culprits.map(({ commit }) => commit)))
    .size;
  return html(
    "div.tiles",
    null,
    tile(
      "#trends",
      "Regressions",
      regressions.length,
      trends.length,
      joinParts(`in ${plural(trends.length, "trend")}`, improved && `${improved} improved`),
    ),
    tile(
      "#overview",
      "Failing tests",
      report.red_tests.length,
      report.runs,
      `from ${plural(report.runs, "stored run")}`,
    ),
    tile(
      "#suites",
      "Failing cases",
      report.red_case_count,
      report.suites_count,
      `of ${plural(report.cases.length, "suite case")}`,
    ),
    tile(
      "#bisects",
      "Culprits found",
      found,
      bisects.length,
      `by ${plural(bisects.length, "bisect")}`,
      "none",
    ),
  );
}

function leftOut() {
  const suites = report.suite_runs.filter(runCaveat).length;
  const parts = [
    report.dirty && `${plural(report.dirty, "test run")} of a modified tree`,
    report.astray && `${plural(report.astray, "test run")} outside this history`,
    suites && `${plural(suites, "suite run")} marked with * below`,
  ].filter(Boolean);
  return parts.length > 0 && html("p.note.left-out", null, `Not counted: ${parts.join(", ")}.`);
}

// Each kind has its share of the first screen, so that a hundred regressions hide no failure.
function cardGroups() {
  const groups = [
    report.regressions.map((entry) => () => regressionCard(entry)),
    report.red_tests.map((entry) => () => redCard("Test fails", entry)),
    report.red_cases.map((entry) => () => redCard("Case fails", entry)),
    report.findings.map((entry) => () => findingCard(entry)),
  ];
  const total = groups.flat().length;
  const share = total <= 6 ? total : groups.filter((group) => group.length).length > 1 ? 2 : 4;
  const cards = groups.flatMap((group) => group.slice(0, share));
  const list = html("div.cards");
  const more = paged(
    list,
    [...new Set([...cards, ...groups.flat()])],
    (make) => make(),
    cards.length,
    20,
  );
  const unlisted = report.red_case_count - report.red_cases.length;
  return (
    total > 0 && [
      list,
      more,
      unlisted > 0 &&
        html("p.note", null, `The grid of suites has ${plural(unlisted, "more failing case")}.`),
    ]
  );
}

function overviewSection(section) {
  const cards = cardGroups();
  const sure = (report.runs || report.suites_count) && !report.stale && !report.shallow;
  const tone = cards ? "bad" : sure ? "good" : "none";
  replace(
    section,
    html(
      "div.hero",
      null,
      html(`span.status.${tone}`, null, icon(cards ? "warn" : tone)),
      html(
        "div",
        null,
        html("h1", null, report.headline),
        html(
          "p.note",
          null,
          report.head !== null && ["At ", commitLine(report.head), " · "],
          joinParts(
            report.type && `test ${report.type}`,
            report.op && `operators ${report.op}`,
            formatTime(report.written),
          ),
        ),
        report.stale &&
          badge("warn", "This commit has no stored run: these are older commits' results"),
        report.shallow && badge("warn", report.shallow),
      ),
    ),
    tiles(),
    cards,
    leftOut(),
  );
}
