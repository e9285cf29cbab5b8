// The document that forge wrote into the page. The other scripts share this one's scope.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);

// `id` is empty outside git, and `subject` is absent if the repository no longer has the commit.
function commitAt(number) {
  const [id, subject, time] = report.commits[number] ?? ["", ""];
  return { id, subject, time };
}

// Splits "12.5 12.7*3 9:13.1", as trends.c writes it, when a trend is first drawn.
function pointsOf(trend) {
  let next = 0;
  trend.decoded ??= trend.points.split(" ").map((word) => {
    const [, commit = next, value, runs = 1] = /^(?:(\d+):)?([^*]+)(?:\*(\d+))?$/.exec(word);
    next = Number(commit) + 1;
    return { commit: Number(commit), value: Number(value), runs: Number(runs) };
  });
  return trend.decoded;
}

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// The stretches of points between change points: [{from, to, level}].
function levelsOf(trend) {
  const values = pointsOf(trend).map((point) => point.value);
  const starts = [0, ...trend.shifts.map((shift) => shift.at), values.length];
  return starts
    .slice(1)
    .map((end, i) => ({
      from: starts[i],
      to: end - 1,
      level: median(values.slice(starts[i], end)),
    }));
}

function percentChange(before, after) {
  return before === after ? 0 : (100 * (after - before)) / Math.abs(before);
}

// Each trend's regressions that have not been undone, the largest first.
for (const trend of report.trends) trend.lasting = [];
for (const entry of report.regressions) report.trends[entry.trend].lasting.push(entry);

const measuredTracks = [...new Set(report.trends.map((trend) => trend.track))];

// From its first level to its present one.
function netChange(trend) {
  return percentChange(trend.shifts[0]?.before ?? trend.level, trend.level);
}

function stateOf(trend) {
  if (trend.lasting.length) return "regressed";
  if (!trend.shifts.length) return "steady";
  const gain = trend.better === "higher" ? netChange(trend) : -netChange(trend);
  return trend.better && gain >= report.threshold / 2 ? "improved" : "changed";
}
