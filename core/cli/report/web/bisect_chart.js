// A search's samples along the commits that it probed.

// The rows of a search by pass or fail, from the bottom.
const LANES = ["skipped", "failed", "passed"];
const STATUS_WORDS = new Map([
  ["passed", "passed"],
  ["failed", "failed"],
  ["timed_out", "timed out"],
  ["failed_aside", "failed in setup or teardown"],
  ["untestable", "could not be tested"],
]);

// As the search saw it: a failure of another kind than the bad end's is a skip.
function laneOf(bisect, { status }) {
  if (status === "passed") return "passed";
  const symptom = bisect.stops.at(-1).probes.find((probe) => probe.status !== "passed")?.status;
  return status !== "untestable" &&
    (status === symptom || (status === "failed" && symptom !== "timed_out"))
    ? "failed"
    : "skipped";
}

function laneMark(lane, x, y) {
  if (lane === "passed") return svg("circle.sample.good", { cx: x, cy: y, r: 5 });
  return lane === "failed"
    ? svg("path.cross", { d: `M${x - 4} ${y - 4}l8 8m0-8l-8 8` })
    : svg("path.skip", { d: `M${x} ${y - 5}l5 5-5 5-5-5z` });
}

// [[key, how often]].
function tally(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts];
}

function stopTip(bisect, stop, index, headline) {
  const statuses = tally(
    stop.probes.map((probe) => STATUS_WORDS.get(probe.status) ?? probe.status),
  );
  const roles = [
    stop.commit === bisect.good && badge("good", "Good end"),
    stop.commit === bisect.bad && badge("bad", "Bad end"),
    bisect.culprits.some(({ commit }) => commit === stop.commit) && badge("bad", "Culprit", "pin"),
    bisect.candidates.includes(stop.commit) && badge("warn", "Candidate"),
  ];
  const passedOver = bisect.ordered && index ? stop.place - bisect.stops[index - 1].place - 1 : 0;
  return [
    html(
      "div.tip-value",
      null,
      headline ||
        statuses
          .map(([word, count]) => (stop.probes.length > 1 ? `${count} ${word}` : word))
          .join(", ") ||
        "not probed",
    ),
    roles.some(Boolean) && html("div", null, roles),
    tipCommit(stop.commit),
    stop.cause && html("div.note", null, stop.cause),
    passedOver > 0 &&
      html("div.note", null, `${plural(passedOver, "commit")} just before it went unprobed.`),
  ];
}

// Each of these gives the plot's box and, for a stop at x, its shapes and its tooltip's headline.
function verdictPlot(bisect, width, height) {
  const skips = bisect.stops.some((stop) =>
    stop.probes.some((probe) => laneOf(bisect, probe) === "skipped"),
  );
  const rows = LANES.map((lane, i) => [i, lane]).slice(skips ? 0 : 1);
  const box = frame(width, height, [rows[0][0] - 0.6, 2.6], rows, "outcome of each run");
  function place(stop, x) {
    const lanes = tally(stop.probes.map((probe) => laneOf(bisect, probe)));
    const y = (lane) => box.y(LANES.indexOf(lane));
    return {
      y: y(lanes[0]?.[0] ?? "failed"),
      shapes: lanes.map(([lane, count]) => [
        laneMark(lane, x, y(lane)),
        count > 1 && svg("text.tick", { x, y: y(lane) - 10 }, `×${count}`),
      ]),
    };
  }
  return { box, place };
}

function valuePlot(bisect, series, width, height) {
  const { unit, op } = bisect.series[series];
  const valuesOf = (stop) =>
    stop.probes.map((probe) => probe.values[series]).filter((value) => value !== null);
  const box = valueFrame(width, height, bisect.stops.flatMap(valuesOf), joinParts(op, unit));
  function place(stop, x, room) {
    const values = valuesOf(stop);
    if (!values.length)
      return {
        y: box.bottom,
        shapes: stop.probes.length > 0 && laneMark("skipped", x, box.bottom),
      };
    const spread = Math.min(room * 0.5, 40, 9 * (values.length - 1)) / 2;
    const offset = scale(0, values.length - 1, -spread, spread);
    return {
      y: box.y(median(values)),
      headline: [
        formatValue(median(values), unit, 6),
        values.length > 1 &&
          html(
            "span.note",
            null,
            ` median of ${values.length}, from ${extent(values)
              .map((end) => formatNumber(end))
              .join(" to ")}`,
          ),
      ],
      shapes: values.map((value, i) =>
        svg("circle.sample", { cx: x + offset(i), cy: box.y(value), r: 4 }),
      ),
    };
  }
  return { box, place };
}

// The levels that the search estimated, on either side of each culprit of this operator.
function culpritLevels(bisect, op, box, edge) {
  const steps = bisect.stops.flatMap((stop, index) => {
    const effect = bisect.culprits
      .find(({ commit }) => commit === stop.commit)
      ?.effects.find((e) => e.op === op);
    return effect ? [{ index, ...effect }] : [];
  });
  const level = (from, to, value) =>
    value !== null &&
    box.y(value) >= box.top &&
    box.y(value) <= box.bottom &&
    svg("line.level", { x1: edge(from), x2: edge(to), y1: box.y(value), y2: box.y(value) });
  return steps.map((step, i) => [
    !i && level(0, step.index, step.before),
    level(step.index, steps[i + 1]?.index ?? bisect.stops.length, step.after),
  ]);
}

function drawBisect(bisect, series, width, height) {
  const op = bisect.series[series]?.op;
  const { box, place } =
    op === undefined
      ? verdictPlot(bisect, width, height)
      : valuePlot(bisect, series, width, height);
  const room = (box.right - box.left) / bisect.stops.length;
  const edge = (index) => box.left + index * room;
  const stops = bisect.stops.map((stop, i) => {
    const x = edge(i + 0.5);
    const { y, shapes, headline } = place(stop, x, room);
    return { x, y, shapes, commit: stop.commit, tip: () => stopTip(bisect, stop, i, headline) };
  });
  const blamed = stops.filter((stop) =>
    bisect.culprits.some(
      ({ commit, effects }) =>
        commit === stop.commit && (op === undefined || effects.some((effect) => effect.op === op)),
    ),
  );
  const suspected = stops.filter((stop) => bisect.candidates.includes(stop.commit));
  const column =
    (tone) =>
    ({ x }) =>
      svg(`rect.column.${tone}`, {
        x: x - Math.min(room, 62) / 2,
        y: box.top - 10,
        width: Math.min(room, 62),
        height: box.bottom - box.top + 10,
      });
  const shapes = [
    blamed.map(column("bad")),
    suspected.map(column("warn")),
    bisect.ordered && op !== undefined && culpritLevels(bisect, op, box, edge),
    pennants(box, [
      ...blamed.map(({ x }) => ({ x, tone: "bad", text: "culprit" })),
      ...suspected.map(({ x }) => ({ x, tone: "warn", text: "candidate" })),
    ]),
    stops.map((stop) => stop.shapes),
    commitTicks(box, [...blamed, stops[0], stops.at(-1), ...stops], 58),
  ];
  return { box, shapes, stops };
}

// `series` is an index into bisect.series, which is empty for a search by pass or fail.
function bisectChart(bisect, series) {
  const measured = bisect.series.length > 0;
  const skips = bisect.stops.some(({ probes }) =>
    measured
      ? probes.length > 0 && probes.every((probe) => probe.values[series] === null)
      : probes.some((probe) => laneOf(bisect, probe) === "skipped"),
  );
  return [
    responsiveChart("The samples of this bisect", (width, height) =>
      drawBisect(bisect, series, width, height),
    ),
    legend(
      measured && [svg("circle.sample", { cx: 9, cy: 6, r: 4 }), "One probe"],
      !measured && [laneMark("passed", 9, 6), "Passed"],
      !measured && [laneMark("failed", 9, 6), "Failed"],
      skips && [laneMark("skipped", 9, 6), "Skipped"],
      [
        svg("path.arrow", { d: "M2 6h14m-4-4l4 4-4 4" }),
        bisect.ordered
          ? "Probed commits, oldest first"
          : "In the order probed: the repository no longer has them all",
      ],
    ),
  ];
}
