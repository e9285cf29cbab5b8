// The list of trends, of which only the rows in view exist, and the chosen one beside it.

const ROW_HEIGHT = 52;
const STATES = ["regressed", "changed", "improved", "steady"];

// To be set by trendsSection().
let showTrend;

function stateBadge(trend) {
  const state = stateOf(trend);
  const change = netChange(trend);
  if (state === "steady") return badge("none", trend.noise === null ? "new" : "steady");
  if (state === "changed" && Math.abs(change) < report.threshold)
    return badge("none", "changed", "warn");
  const tone = { regressed: "bad", improved: "good" }[state] ?? "none";
  const percent = trend.lasting.length ? trend.lasting[0].percent : change;
  return fill(badge(tone, formatPercent(percent), percent < 0 ? "down" : "up"), { title: state }, [
    html("span.unseen", null, ` ${state}`),
  ]);
}

function shiftRow(trend, shift, index) {
  const lasting = trend.lasting.find((entry) => entry.shift === index);
  const word =
    shift.verdict === "regressed" && !lasting
      ? `regressed, ${trend.retired ? "no longer measured" : "since undone"}`
      : (shift.verdict ?? "changed");
  return html(
    "li",
    null,
    html(
      "div.shift",
      null,
      badge(
        shift.verdict === "regressed" && !lasting ? "none" : shiftTone(shift),
        `${formatPercent(shift.percent)} ${word}`,
        shift.after < shift.before ? "down" : "up",
      ),
      html(
        "span.figures",
        null,
        `${formatNumber(shift.before)} → ${formatValue(shift.after, trend.unit)}`,
      ),
      html("span", null, html("span.note", null, "first seen at "), commitLine(shift.commit)),
    ),
    lasting && facts(nextStep(lasting)),
  );
}

function trendDetail(trend) {
  const points = pointsOf(trend);
  const figure = (name, value) =>
    html("div", null, html("dt", null, name), html("dd", null, value));
  return [
    html(
      "div.detail-head",
      null,
      html(
        "div",
        null,
        html("h3", null, html("bdi", null, trend.op)),
        html("p.note", null, trackName(report.tracks[trend.track])),
      ),
      html(
        "dl.figures",
        null,
        figure("Newest", formatValue(points.at(-1).value, trend.unit)),
        figure(
          "Noise",
          trend.noise === null ? "unknown" : `${formatNumber(100 * trend.noise, 2)}%`,
        ),
        figure("Commits", formatNumber(points.length, 9)),
      ),
    ),
    trendChart(trend),
    html("ul.shifts", null, trend.shifts.map((shift, i) => shiftRow(trend, shift, i)).reverse()),
  ];
}

function trendRow(trend, index, count, chosen, click) {
  const row = html(
    "div.trend-row",
    {
      role: "option",
      id: `trend-${index}`,
      click,
      "aria-selected": String(chosen),
      "aria-posinset": index + 1,
      "aria-setsize": count,
    },
    html(
      "div.trend-name",
      { title: trend.op },
      html("strong", null, html("bdi", null, trend.op)),
      html(
        "span.note",
        null,
        joinParts(
          formatValue(trend.level, trend.unit),
          measuredTracks.length > 1 && trackName(report.tracks[trend.track]),
        ),
      ),
    ),
    sparkline(trend, 84, 28),
    stateBadge(trend),
  );
  row.style.top = `${index * ROW_HEIGHT}px`;
  return row;
}

// Returns the list's element and set(trends, chosen).
function trendList(onChoose) {
  let trends = [];
  let chosen = -1;
  const rows = new Map();
  const canvas = html("div.trend-canvas");
  const list = html(
    "div.trend-list",
    {
      role: "listbox",
      tabindex: 0,
      "aria-label": "Operators",
      scroll: paint,
      keydown: (event) =>
        choose(
          moveByKey(event, chosen, trends.length, {
            ArrowUp: -1,
            ArrowDown: 1,
            PageUp: -8,
            PageDown: 8,
          }),
        ),
    },
    canvas,
  );
  function drop(index) {
    rows.get(index)?.remove();
    rows.delete(index);
  }
  function paint() {
    const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - 4);
    const end = Math.min(trends.length, first + Math.ceil(list.clientHeight / ROW_HEIGHT) + 9);
    for (const index of rows.keys()) if (index < first || index >= end) drop(index);
    for (let i = first; i < end; i++) {
      if (rows.has(i)) continue;
      rows.set(
        i,
        trendRow(trends[i], i, trends.length, i === chosen, () => choose(i)),
      );
      canvas.append(rows.get(i));
    }
  }
  function choose(index) {
    if (index === undefined) return;
    [chosen, index].forEach(drop);
    chosen = index;
    const top = index * ROW_HEIGHT;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
    list.setAttribute("aria-activedescendant", `trend-${index}`);
    paint();
    onChoose(trends[index]);
  }
  function set(shown, wanted) {
    trends = shown;
    [...rows.keys()].forEach(drop);
    canvas.style.height = `${trends.length * ROW_HEIGHT}px`;
    choose(Math.max(0, trends.indexOf(wanted)));
  }
  new ResizeObserver(paint).observe(list);
  return { list, set };
}

function trendOrders() {
  const collator = new Intl.Collator("en", { numeric: true });
  const byName = (a, b) => collator.compare(a.op, b.op);
  const falling = (key) => (a, b) => key(b) - key(a) || 0;
  const byChange = falling((trend) => Math.abs(netChange(trend)));
  return new Map([
    [
      "Worst first",
      (a, b) =>
        STATES.indexOf(stateOf(a)) - STATES.indexOf(stateOf(b)) || byChange(a, b) || byName(a, b),
    ],
    ["Name", byName],
    ["Largest change", byChange],
    ["Largest value", falling((trend) => trend.level)],
    ["Noisiest", falling((trend) => trend.noise ?? -1)],
  ]);
}

function trendsSection(section) {
  if (!report.trends.length) {
    replace(
      section,
      sectionHead("Trends"),
      emptyState(
        "No numbers are stored yet",
        "Each run of ",
        html("code", null, "forge test"),
        " on a clean commit adds a point for each operator.",
      ),
    );
    return;
  }
  const orders = trendOrders();
  const detail = html("div.trend-detail");
  const count = html("p.trend-count.note", { "aria-live": "polite" });
  const { list, set } = trendList((trend) =>
    replace(
      detail,
      trend
        ? trendDetail(trend)
        : emptyState("No operator matches", "Try fewer words, or another filter."),
    ),
  );
  const search = searchBox("Search operators", () => update());
  const state = picker(
    "Filter by state",
    [["", "All states"], ...STATES.map((name) => [name, name[0].toUpperCase() + name.slice(1)])],
    () => update(),
  );
  const track = picker(
    "Filter by test",
    [
      ["", "All tests"],
      ...measuredTracks.map((number) => [number, trackName(report.tracks[number])]),
    ],
    () => update(),
  );
  const order = picker(
    "Sort",
    [...orders.keys()].map((name) => [name, name]),
    () => update(),
  );
  function update(wanted) {
    const matches = matcher(search.value);
    const shown = report.trends.filter(
      (trend) =>
        matches(trend.op) &&
        (!state.value || stateOf(trend) === state.value) &&
        (!track.value || trend.track === Number(track.value)),
    );
    count.textContent = `${shown.length.toLocaleString("en-US")} of ${plural(report.trends.length, "trend")}`;
    set(shown.sort(orders.get(order.value)), wanted);
  }
  showTrend = (trend) => {
    search.value = state.value = track.value = "";
    update(trend);
    setTimeout(() => list.focus({ preventScroll: true }));
  };
  replace(
    section,
    sectionHead(
      "Trends",
      `Changes under ${formatNumber(report.threshold)}% are not reported.`,
      search,
      state,
      measuredTracks.length > 1 && track,
      order,
    ),
    html("div.panel.trend-panel", null, html("div.trend-side", null, count, list), detail),
  );
  update();
}
