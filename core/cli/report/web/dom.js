// Builds elements. Text only ever becomes a text node, and the page's policy forbids the rest.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

// "div.card.wide": a tag and its classes. An attribute that is a function listens to that event.
function element(make, spec, attributes, children) {
  const [tag, ...classes] = spec.split(".");
  const node = make(tag);
  node.classList.add(...classes);
  return fill(node, attributes, children);
}

const html = (spec, attributes, ...children) =>
  element((tag) => document.createElement(tag), spec, attributes, children);
const svg = (spec, attributes, ...children) =>
  element(
    (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag),
    spec,
    attributes,
    children,
  );

function replace(node, ...children) {
  node.replaceChildren();
  return fill(node, null, children);
}

const ICONS = {
  good: "M3.5 8.5l3 3 6-7",
  bad: "M4 4l8 8M12 4l-8 8",
  warn: "M8 3v6M8 12.5v.1",
  none: "M4 8h8",
  up: "M2 12l4-4.5 3 2.5 5-6M10.5 4H14v3.5",
  down: "M2 4l4 4.5 3-2.5 5 6M10.5 12H14V8.5",
  pin: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 7a1 1 0 100 2 1 1 0 000-2z",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  sun: "M8 5a3 3 0 100 6 3 3 0 000-6zM8 1v1M8 14v1M1 8h1M14 8h1M3 3l.8.8M13 13l-.8-.8M3 13l.8-.8M13 3l-.8.8",
  moon: "M13.5 9.5A6 6 0 016.5 2.5a6 6 0 107 7z",
};

function icon(name) {
  return svg(
    "svg.icon",
    { viewBox: "0 0 16 16", "aria-hidden": true },
    svg("path", { d: ICONS[name] }),
  );
}

// `tone` is good, bad, warn or none. Each has a symbol beside its colour.
function badge(tone, text, symbol = tone) {
  return html(`span.badge.${tone}`, null, icon(symbol), text);
}

function hash(number) {
  const { id, subject } = commitAt(number);
  return id && html("code.hash", { title: joinParts(id, subject) }, shortId(number));
}

function commitLine(number, fallback = "no longer in the repository") {
  return html(
    "span.commit",
    null,
    hash(number),
    " ",
    html("bdi", null, commitAt(number).subject ?? fallback),
  );
}

// The clipboard is closed to some pages, and the text is then left selected.
function copyable(text, label) {
  const code = html("code", null, text);
  const word = html("span", { "aria-live": "polite" }, "Copy");
  async function click() {
    try {
      await navigator.clipboard.writeText(text);
      word.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      word.textContent = "Selected";
    }
    setTimeout(() => (word.textContent = "Copy"), 2000);
  }
  return html(
    "div.copyable",
    null,
    code,
    html(
      "button",
      { type: "button", "aria-label": `Copy the ${label}`, click },
      icon("copy"),
      word,
    ),
  );
}

// Rows of [name, ...content]; a false row is left out.
function facts(...rows) {
  return html(
    "dl.facts",
    null,
    rows
      .filter(Boolean)
      .map(([name, ...content]) => [html("dt", null, name), html("dd", null, content)]),
  );
}

function archiveFact(entry) {
  return (
    entry.archive && [
      "Archive",
      copyable(entry.archive, "archive's path"),
      entry.archive_absent && html("p.note", null, "It has expired, or is on another machine."),
    ]
  );
}

function sectionHead(title, note, ...controls) {
  return html(
    "div.section-head",
    null,
    html("div", null, html("h2", null, title), note && html("p.note", null, note)),
    html("div.controls", null, controls),
  );
}

function emptyState(title, ...explanation) {
  return html("div.empty", null, html("strong", null, title), html("p", null, explanation));
}

// `choices` are [value, text].
function picker(label, choices, change) {
  return html(
    "select",
    { "aria-label": label, change },
    choices.map(([value, text]) => html("option", { value }, text)),
  );
}

function searchBox(label, input) {
  return html("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    spellcheck: "false",
    input,
  });
}

// Puts the first few items into `list`, and returns the button that adds more.
function paged(list, items, render, first, step = 50) {
  let shown = 0;
  const more = html("button.more", { type: "button", click: () => show(step) });
  function show(count) {
    list.append(...items.slice(shown, shown + count).map((item, i) => render(item, shown + i)));
    shown = Math.min(items.length, shown + count);
    more.textContent = `Show ${Math.min(step, items.length - shown)} more of ${items.length.toLocaleString("en-US")}`;
    more.hidden = shown === items.length;
  }
  show(first);
  return more;
}

// Shows the tooltip beside a point of the window.
function showTip(x, y, ...content) {
  const tip = replace(document.getElementById("tip"), content);
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  const left = x + 16 + width < document.documentElement.clientWidth ? x + 16 : x - 16 - width;
  const top = y - height - 12 > 56 ? y - height - 12 : y + 16;
  tip.style.transform = `translate(${Math.round(Math.max(4, left))}px, ${Math.round(top)}px)`;
}

function hideTip() {
  document.getElementById("tip").hidden = true;
}

function tipCommit(number) {
  return html(
    "div",
    null,
    commitLine(number),
    html("div.note", null, formatTime(commitAt(number).time)),
  );
}

// Where a key leads from `index` among `count` things, or undefined. `steps` maps keys to moves.
function moveByKey(event, index, count, steps) {
  const step = new Map(Object.entries({ Home: -count, End: count, ...steps })).get(event.key);
  if (step === undefined || event.altKey || event.ctrlKey || event.metaKey) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(count - 1, index + step));
}
