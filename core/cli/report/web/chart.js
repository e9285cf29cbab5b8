// What the charts share: scales, axes, and a cursor for the pointer and the keyboard.

function scale(low, high, from, to) {
  return (value) =>
    high === low ? (from + to) / 2 : from + ((value - low) * (to - from)) / (high - low);
}

function extent(values) {
  const finite = values.filter(Number.isFinite);
  return [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
}

// At least twice the size to report, or a flat trend's noise would look like a change.
function valueRange(values) {
  const [low, high] = extent(values.length ? values : [0]);
  const least = (Math.abs(low + high) * Math.max(report.threshold, 1)) / 100 || 1;
  const margin = Math.max((high - low) * 0.08, (least - (high - low)) / 2);
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
}

function roundTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (factor * power) <= 6);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step) - first + 1 },
    (_, i) => (first + i) * step + 0,
  );
}

// The plot's box, with labelled lines across it. `rows` are [value, text].
function frame(width, height, range, rows, caption) {
  const left = 16 + 7 * Math.max(3, ...rows.map(([, text]) => text.length));
  const box = { left, right: width - 14, top: 44, bottom: height - 28 };
  box.y = scale(...range, box.bottom, box.top);
  box.axes = svg(
    "g",
    null,
    svg("text.caption", { x: 0, y: 12 }, caption),
    rows.map(([value, text]) => [
      svg("line.grid", { x1: box.left, x2: box.right, y1: box.y(value), y2: box.y(value) }),
      svg("text.tick.end", { x: box.left - 8, y: box.y(value) + 4 }, text),
    ]),
    svg("line.axis", { x1: box.left, x2: box.right, y1: box.bottom, y2: box.bottom }),
  );
  return box;
}

function valueFrame(width, height, values, caption) {
  const range = valueRange(values);
  return frame(
    width,
    height,
    range,
    roundTicks(...range).map((tick) => [tick, formatNumber(tick, 6)]),
    caption,
  );
}

// Of `labels`, which are {x, ...} in order of importance, those that keep `gap` apart.
function spaced(labels, gap) {
  const kept = [];
  for (const label of labels) {
    if (kept.every((other) => Math.abs(other.x - label.x) >= gap)) kept.push(label);
  }
  return kept;
}

function commitTicks(box, ticks, gap) {
  return spaced(ticks, gap).map(({ x, commit }) => [
    svg("line.axis", { x1: x, x2: x, y1: box.bottom, y2: box.bottom + 4 }),
    svg("text.tick.mono", { x: Math.min(x, box.right - 12), y: box.bottom + 18 }, shortId(commit)),
  ]);
}

// Labels above the plot, where there is room. `marks` are {x, tone, text}.
function pennants(box, marks) {
  return spaced(marks, 74).map(({ x, tone, text }) => {
    const width = Math.max(62, 14 + 6.6 * text.length);
    const middle = Math.min(x, box.right + 12 - width / 2);
    return svg(
      `g.pennant.${tone}`,
      null,
      svg("rect", { x: middle - width / 2, y: box.top - 25, width, height: 19, rx: 5 }),
      svg("text", { x: middle, y: box.top - 11.5 }, text),
    );
  });
}

function polyline(spec, points) {
  return svg(`path.${spec}`, {
    d: `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`,
  });
}

// `stops` are {x, y, tip()}, from left to right.
function addCursor(chart, box, stops) {
  const line = svg("line.cursor", { y1: box.top, y2: box.bottom });
  const ring = svg("circle.ring", { r: 6.5 });
  const cursor = svg("g", { visibility: "hidden" }, line, ring);
  let index = stops.length - 1;
  function point(at) {
    if (at === undefined) return;
    const { x, y, tip } = stops[(index = at)];
    const origin = chart.getBoundingClientRect();
    fill(line, { x1: x, x2: x }, []);
    fill(ring, { cx: x, cy: y }, []);
    cursor.setAttribute("visibility", "visible");
    showTip(origin.left + x, origin.top + y, tip());
  }
  function follow(event) {
    const x = event.clientX - chart.getBoundingClientRect().left;
    point(
      stops.reduce(
        (best, stop, i) => (Math.abs(stop.x - x) < Math.abs(stops[best].x - x) ? i : best),
        0,
      ),
    );
  }
  function leave() {
    cursor.setAttribute("visibility", "hidden");
    hideTip();
  }
  fill(
    chart,
    {
      tabindex: 0,
      pointermove: follow,
      pointerdown: follow,
      pointerleave: (event) => event.pointerType === "mouse" && leave(),
      blur: leave,
      focus: () => point(index),
      keydown: (event) =>
        point(
          moveByKey(event, index, stops.length, {
            ArrowLeft: -1,
            ArrowRight: 1,
            PageUp: -10,
            PageDown: 10,
          }),
        ),
    },
    [cursor],
  );
}

// draw(width, height) gives {box, shapes, stops}. It runs once the chart has a width, and again
// when that changes, so that text keeps its size.
function responsiveChart(label, draw) {
  const holder = html("div.chart");
  new ResizeObserver(() => {
    const { clientWidth: width, clientHeight: height } = holder;
    if (!width) return;
    const { box, shapes, stops } = draw(width, height);
    const chart = svg(
      "svg",
      {
        width,
        height,
        role: "application",
        "aria-label": `${label}. The arrow keys read the values.`,
      },
      box.axes,
      shapes,
    );
    addCursor(chart, box, stops);
    replace(holder, chart);
  }).observe(holder);
  return holder;
}

// Entries are [shape, text], drawn in a box of 18 by 12; a false one is left out.
function legend(...entries) {
  return html(
    "ul.legend",
    null,
    entries
      .filter(Boolean)
      .map(([shape, text]) =>
        html("li", null, svg("svg", { width: 18, height: 12, "aria-hidden": true }, shape), text),
      ),
  );
}
