// One operator along the commits: small for a list, and in full.

const BAND_DEVIATIONS = 2;

function shiftTone(shift) {
  return { regressed: "bad", improved: "good" }[shift.verdict] ?? "none";
}

function sparkline(trend, width, height) {
  const points = pointsOf(trend);
  const x = scale(0, points.length - 1, 3, width - 3);
  const y = scale(...valueRange(points.map((point) => point.value)), height - 2, 2);
  const placed = points.map((point, i) => [x(i), y(point.value)]);
  const [cx, cy] = placed.at(-1);
  return svg(
    `svg.spark.${stateOf(trend)}`,
    { width, height, "aria-hidden": true },
    polyline("line", placed),
    svg("circle", { cx, cy, r: 2.2 }),
  );
}

function bandOf(trend, level) {
  const reach = BAND_DEVIATIONS * (trend.noise ?? 0) * Math.abs(level);
  return [level - reach, level + reach];
}

function pointTip(trend, point, index) {
  const shift = trend.shifts.find(({ at }) => at === index);
  return [
    html(
      "div.tip-value",
      null,
      formatValue(point.value, trend.unit, 6),
      point.runs > 1 && html("span.note", null, ` median of ${point.runs} runs`),
    ),
    shift &&
      html("div", null, badge(shiftTone(shift), `Change point, ${formatPercent(shift.percent)}`)),
    tipCommit(point.commit),
  ];
}

function drawTrend(trend, width, height) {
  const points = pointsOf(trend);
  const levels = levelsOf(trend);
  const box = valueFrame(
    width,
    height,
    [...points.map((point) => point.value), ...levels.flatMap(({ level }) => bandOf(trend, level))],
    joinParts(trend.unit || "value", trend.better && `${trend.better} is better`),
  );
  const step = (box.right - box.left) / points.length;
  const edge = (index) => box.left + index * step;
  const stops = points.map((point, i) => ({
    x: edge(i + 0.5),
    y: box.y(point.value),
    commit: point.commit,
    tip: () => pointTip(trend, point, i),
  }));
  const marks = trend.shifts.map((shift) => ({
    x: stops[shift.at].x,
    tone: shiftTone(shift),
    text: formatPercent(shift.percent),
  }));
  const shapes = [
    levels.map(({ from, to, level }) => {
      const [bottom, top] = bandOf(trend, level).map(box.y);
      return [
        svg("rect.band", {
          x: edge(from),
          y: top,
          width: edge(to + 1) - edge(from),
          height: bottom - top,
        }),
        svg("line.level", { x1: edge(from), x2: edge(to + 1), y1: box.y(level), y2: box.y(level) }),
      ];
    }),
    marks.map(({ x, tone }) =>
      svg(`line.flag.${tone}`, { x1: x, x2: x, y1: box.top - 6, y2: box.bottom }),
    ),
    pennants(box, marks.reverse()),
    polyline(
      "line",
      stops.map(({ x, y }) => [x, y]),
    ),
    step >= 9 && stops.map(({ x, y }) => svg("circle.dot", { cx: x, cy: y, r: 3 })),
    commitTicks(box, [stops.at(-1), ...trend.shifts.map(({ at }) => stops[at]), ...stops], 96),
  ];
  return { box, shapes, stops };
}

function trendChart(trend) {
  return [
    responsiveChart(`${trend.op} along the commits`, (width, height) =>
      drawTrend(trend, width, height),
    ),
    legend(
      [svg("path.line", { d: "M1 9l5-6 5 5 6-5" }), "Median at each commit"],
      trend.noise > 0 && [
        svg("rect.band", { width: 18, height: 12, rx: 2 }),
        `Noise band, ±${formatNumber(100 * BAND_DEVIATIONS * trend.noise, 2)}%`,
      ],
      trend.shifts.length > 0 && [
        svg("line.flag.none", { x1: 9, x2: 9, y1: 0, y2: 12 }),
        "Change point",
      ],
    ),
  ];
}
