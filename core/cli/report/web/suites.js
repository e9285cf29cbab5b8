// The grid of cases by runs, and the verdict of the chosen run.

// By the marks of suites.c: [class, symbol, meaning].
const MARKS = new Map([
  [".", ["good", "✓", "passed"]],
  ["r", ["warn", "↻", "passed on a retry"]],
  ["k", ["warn", "~", "known flake"]],
  ["F", ["bad", "✕", "failed"]],
  ["C", ["critical", "!", "critical case failed"]],
  [" ", ["absent", "·", "not run"]],
]);

function markOf(mark) {
  const [tone, symbol, meaning] = MARKS.get(mark);
  return html(`span.mark.${tone}`, { role: "img", "aria-label": meaning }, symbol);
}

function verdictBadge(run) {
  return run.passed ? badge("good", "Pass") : badge("bad", "Fail");
}

function runCaveat(run) {
  return joinParts(run.dirty && "modified tree", run.astray && "outside this history");
}

function runDetail(run, column) {
  const counts = new Map(tally(report.cases.map(([, marks]) => marks[column])));
  const marks = new Map(report.cases);
  const failures = html("ul.run-failures");
  const unexplained =
    report.cases.length - (counts.get(".") ?? 0) - (counts.get(" ") ?? 0) - run.failures.length;
  return [
    html(
      "div.run-head",
      null,
      verdictBadge(run),
      html("h3", null, commitLine(run.commit)),
      runCaveat(run) && badge("warn", runCaveat(run)),
      html("time.note", null, formatTime(run.time)),
    ),
    facts(
      ["Reason", run.reason],
      [
        "Cases",
        [...MARKS]
          .filter(([mark]) => mark !== " " && counts.has(mark))
          .map(([mark, [, , meaning]]) =>
            html("span.count", null, markOf(mark), ` ${counts.get(mark)} ${meaning}`),
          ),
      ],
      [
        "Trace",
        html("code", null, run.correlation_id),
        run.machine && html("span.note", null, ` on ${run.machine}`),
      ],
    ),
    failures,
    paged(
      failures,
      run.failures,
      (failure) =>
        html(
          "li",
          null,
          html(
            "p",
            null,
            markOf(marks.get(failure.name)[column]),
            " ",
            html("strong", null, html("bdi", null, failure.name)),
            html(
              "span.note",
              null,
              ` ${joinParts(failure.suite, plural(failure.attempts, "attempt"))}`,
            ),
          ),
          facts(failure.cause && ["Cause", failure.cause], archiveFact(failure)),
        ),
      5,
    ),
    unexplained > 0 &&
      html("p.note", null, `The run's archive has ${plural(unexplained, "more failure")}.`),
  ];
}

function cellTip(cell) {
  const run = report.suite_runs[cell.cellIndex - 1];
  const [name, marks] = report.cases[cell.parentNode.dataset.case] ?? [];
  const failure = run.failures.find((entry) => entry.name === name);
  const { left, top, width } = cell.getBoundingClientRect();
  showTip(
    left + width / 2,
    top,
    html(
      "div.tip-value",
      null,
      marks
        ? [html("bdi", null, name), `: ${MARKS.get(marks[cell.cellIndex - 1])[2]}`]
        : verdictBadge(run),
    ),
    html("div", null, commitLine(run.commit)),
    html("div.note", null, joinParts(formatTime(run.time), run.machine, runCaveat(run))),
    html("div.note", null, marks ? failure?.cause : run.reason),
  );
}

// One stop for the Tab key, within which the arrows move. Moving chooses the cell's run.
function gridControls(table, chooseRun) {
  let current = null;
  function enter(cell) {
    current?.removeAttribute("tabindex");
    (current = cell).tabIndex = 0;
    chooseRun(cell.cellIndex - 1);
  }
  function keydown(event) {
    const row = current.parentNode;
    const across = moveByKey(event, current.cellIndex - 1, row.cells.length - 1, {
      ArrowLeft: -1,
      ArrowRight: 1,
    });
    const down =
      across === undefined
        ? moveByKey(event, row.rowIndex, table.rows.length, { ArrowUp: -1, ArrowDown: 1 })
        : row.rowIndex;
    if (down === undefined) return;
    enter(table.rows[down].cells[across === undefined ? current.cellIndex : across + 1]);
    current.focus();
  }
  const onCell =
    (action) =>
    ({ target }) =>
      target.closest(".cell") ? action(target.closest(".cell")) : hideTip();
  fill(
    table,
    {
      keydown,
      click: onCell(enter),
      pointerover: onCell(cellTip),
      focusin: onCell(cellTip),
      pointerleave: hideTip,
      focusout: hideTip,
    },
    [],
  );
  return enter;
}

// Those that are red in their last run, then those that were ever not green, then the rest.
function caseOrder() {
  const rank = ([, marks]) => (/[FC] *$/.test(marks) ? 0 : /[^. ]/.test(marks) ? 1 : 2);
  return report.cases
    .map((row, index) => ({ index, rank: rank(row) }))
    .sort((a, b) => a.rank - b.rank);
}

function caseRow({ index }) {
  const [name, marks] = report.cases[index];
  return html(
    "tr",
    { "data-case": index },
    html("th", { scope: "row", title: name }, html("bdi", null, name)),
    [...marks].map((mark) => html("td.cell", null, markOf(mark))),
  );
}

function suiteGrid(detail) {
  const runs = report.suite_runs;
  const columns = runs.map(() => html("col"));
  const body = html("tbody");
  const heads = runs.map((run) =>
    html(
      "th.cell",
      { scope: "col" },
      html("span.run-id", null, shortId(run.commit), runCaveat(run) && "*"),
      markOf(run.passed ? "." : "F"),
    ),
  );
  const table = html(
    "table.cases",
    { role: "grid", "aria-label": "Cases by runs" },
    html("colgroup", null, html("col"), columns),
    html("thead", null, html("tr", null, html("th", { scope: "row" }, "Verdict"), heads)),
    body,
  );
  let chosen = runs.length - 1;
  const enter = gridControls(table, (column) => {
    columns.forEach((col, i) => col.classList.toggle("chosen", i === column));
    replace(detail, runDetail(runs[(chosen = column)], column));
  });
  const order = caseOrder();
  const more = html("div");
  function filter(query) {
    const matches = matcher(query);
    const shown = order.filter(({ index }) => matches(report.cases[index][0]));
    replace(
      more,
      paged(replace(body), shown, caseRow, 20, 100),
      !shown.length && html("p.note", null, "No case matches."),
    );
    enter(heads[chosen]);
  }
  return { scroller: html("div.scroller", null, table), more, filter };
}

function suitesSection(section) {
  const runs = report.suite_runs;
  if (!runs.length) {
    replace(
      section,
      sectionHead("Suites"),
      report.type || report.op
        ? emptyState("Suites are left out", "This report is of one test, or of some operators.")
        : emptyState(
            "No suite run is stored yet",
            "Each run of ",
            html("code", null, "forge suite"),
            " adds a column of verdicts.",
          ),
    );
    return;
  }
  const detail = html("div.run-detail");
  const { scroller, more, filter } = suiteGrid(detail);
  replace(
    section,
    sectionHead(
      "Suites",
      `${plural(report.cases.length, "case")} in ${plural(runs.length, "run")}, the oldest on the left.`,
      searchBox("Search cases", (event) => filter(event.target.value)),
    ),
    html(
      "div.panel.suite-panel",
      null,
      html(
        "div.suite-grid",
        null,
        scroller,
        more,
        html(
          "ul.legend",
          null,
          [...MARKS].map(([mark, [, , meaning]]) => html("li", null, markOf(mark), meaning)),
          runs.some(runCaveat) && html("li", null, "* stands for no commit of this history"),
        ),
      ),
      detail,
    ),
  );
  filter("");
  scroller.scrollLeft = scroller.scrollWidth;
}
