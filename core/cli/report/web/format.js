// Numbers, times and names as text.

function formatNumber(value, digits = 4) {
  if (!Number.isFinite(value)) return "?";
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e12)) {
    return Number(value.toPrecision(digits)).toExponential().replace("+", "");
  }
  return value.toLocaleString("en-US", { maximumSignificantDigits: digits });
}

function formatValue(value, unit, digits) {
  return formatNumber(value, digits) + (unit ? ` ${unit}` : "");
}

function formatPercent(percent) {
  if (!Number.isFinite(percent)) return "from 0";
  const size = Math.abs(percent);
  return `${percent < 0 ? "−" : "+"}${size < 99.95 ? size.toFixed(1) : formatNumber(Math.round(size))}%`;
}

// Rounded down, so that it never claims certainty.
function formatConfidence(confidence) {
  return `${(Math.min(Math.floor(1000 * confidence), 999) / 10).toFixed(1)}% confidence`;
}

// Seconds since 1970, or ISO 8601, in the reader's time zone.
function formatTime(time) {
  const date = new Date(typeof time === "number" ? 1000 * time : time);
  return Number.isNaN(date.getTime())
    ? ""
    : date.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

function plural(count, noun) {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

function joinParts(...parts) {
  return parts.filter(Boolean).join(" · ");
}

function trackName(track) {
  return joinParts(track.type, track.machine, ...track.variables);
}

function shortId(number) {
  return commitAt(number).id.slice(0, 7);
}

// As forge matches operators: MatMulV3 equals mat_mul_v3.
function foldName(name) {
  return name.toLowerCase().replace(/[_-]/g, "");
}

// Every word of the query must be in the text.
function matcher(query) {
  const words = foldName(query).split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => foldName(text).includes(word));
}
