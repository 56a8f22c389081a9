"use strict";

const POLL_MS = 1000;
const TONES = { alarm: "bad", unsettled: "caution", break: "caution", clock: "caution" };
const TIME_UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];
const LINE = "#0072b2", SHADE = "#fbe9c6", RULE = "#c3cad2", MUTED = "#52606d";
const MARGIN = { left: 52, top: 6, bottom: 18 };

const byId = (id) => document.getElementById(id);
const clockText = (wallS) =>
  new Date(1000 * wallS).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" });

// Whatever comes from the journal is set as text, never as markup.
function element(tag, text = "", ...children) {
  const made = document.createElement(tag);
  made.append(text, ...children);
  return made;
}

function showText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
  byId(id).hidden = !text;
}

function show(view) {
  showText("headline", view.headline);
  byId("headline").className = `box verdict ${view.tone}`;
  if (!view.status) return;
  const status = view.status, alarm = status.last_alarm, prompt = status.prompt;
  byId("run").hidden = false;
  document.title = `${alarm ? "⚠ " : ""}${status.finished_cycles}/${status.total_cycles} ${view.title}`;
  for (const id of ["title", "subtitle", "progress"]) showText(id, view[id]);
  byId("simulated").hidden = !view.simulated;
  Object.assign(byId("bar"), { max: status.total_cycles || 1, value: status.finished_cycles });
  const count = status.alarms > 1 ? `${status.alarms} alarms. The latest` : "Alarm";
  showText("alarm", alarm ? `${count}, ${clockText(alarm.wall_s)}: ${alarm.text}` : "");
  showText("prompt", prompt ? `${clockText(prompt.wall_s)}: ${prompt.text}` : "");
  showEvents(status.events);
  showChannels(view);
}

let shownEvents = "";
function showEvents(events) {
  if (shownEvents === (shownEvents = JSON.stringify(events))) return;
  byId("events").replaceChildren(...events.map((event) => {
    const cells = [event.kind, clockText(event.wall_s), event.text].map((text) => element("td", text));
    const row = element("tr", ...cells);
    if (TONES[event.kind]) row.className = TONES[event.kind];
    return row;
  }));
}

function showChannels(view) {
  const panels = byId("channels");
  if (panels.children.length !== view.channels.length) {
    panels.replaceChildren(...view.channels.map(() =>
      element("figure", element("figcaption", element("b"), element("span")), element("canvas"))));
  }
  view.channels.forEach((channel, index) => {
    const [name, value, canvas] = panels.children[index].querySelectorAll("b, span, canvas");
    name.textContent = channel.name;
    value.textContent = channel.latest === null ? "no value" : `${digits(channel.latest, 5)} ${channel.unit}`;
    draw(canvas, channel, view);
  });
}

function digits(value, count) {
  const rounded = Number(value.toPrecision(count)), size = Math.abs(rounded);
  return size >= 1e7 || (size > 0 && size < 1e-4) ? rounded.toExponential() : String(rounded);
}

function draw(canvas, channel, view) {
  const width = canvas.clientWidth, height = canvas.clientHeight, pen = canvas.getContext("2d");
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  const known = (values) => values.filter((value) => value !== null);
  const low = Math.min(...known(channel.low)), high = Math.max(...known(channel.high));
  const spanS = channel.low.length * view.bin_s, floor = height - MARGIN.bottom;
  const x = (atS) => MARGIN.left + (width - MARGIN.left) * (atS - view.start_s) / spanS;
  const y = (value) => floor - 2 - (floor - 2 - MARGIN.top) * (high > low ? (value - low) / (high - low) : 0.5);

  pen.fillStyle = SHADE;
  for (const [fromS, toS] of view.exposures_s) pen.fillRect(x(fromS), 0, x(toS) - x(fromS), floor);
  pen.fillStyle = RULE;
  pen.fillRect(MARGIN.left, floor, width, 1);
  Object.assign(pen, { fillStyle: MUTED, font: "11px system-ui, sans-serif", textBaseline: "middle" });
  drawTimeAxis(pen, view.start_s, spanS, x, floor, width);
  if (low > high) return;
  pen.textAlign = "right";
  const count = digits(low, 3) === digits(high, 3) ? 6 : 3;
  for (const value of new Set([low, high])) pen.fillText(digits(value, count), MARGIN.left - 5, y(value));
  Object.assign(pen, { fillStyle: LINE, strokeStyle: LINE, lineJoin: "round", lineCap: "round" });
  drawBands(pen, channel, (bin) => x(view.start_s + (bin + 0.5) * view.bin_s), y);
}

function drawTimeAxis(pen, startS, spanS, x, floor, width) {
  const [unit, unitS] = TIME_UNITS.find(([, seconds]) => spanS >= 2 * seconds) ?? TIME_UNITS.at(-1);
  const steps = [1, 2, 3, 5, 10, 15, 30, 60, 120, 360].map((count) => count * unitS);
  const stepS = steps.find((step) => spanS / step <= 3.5) ?? spanS;
  pen.textAlign = "center";
  for (let atS = Math.ceil(startS / stepS) * stepS; atS <= startS + spanS; atS += stepS) {
    const text = timeText(atS, unit), half = pen.measureText(text).width / 2;
    pen.fillRect(x(atS), floor, 1, 4);
    if (x(atS) + half <= width) pen.fillText(text, x(atS), floor + 12);
  }
}

// In its two finest units down to `unit`, such as "3 h 20 min": the days are in the progress line.
function timeText(atS, unit) {
  const units = TIME_UNITS.slice(0, TIME_UNITS.findIndex(([name]) => name === unit) + 1);
  const parts = units.map(([name, seconds], i) => [Math.floor((atS % (units[i - 1]?.[1] ?? Infinity)) / seconds), name]);
  const first = parts.findIndex(([count]) => count > 0);
  return parts.slice(first).slice(-2).flat().join(" ");
}

function drawBands(pen, channel, x, y) {
  let stretch = [];
  [...channel.low, null].forEach((value, bin) => {
    if (value !== null) return stretch.push(bin);
    pen.beginPath();
    for (const each of stretch) pen.lineTo(x(each), y(channel.high[each]));
    for (const each of stretch.reverse()) pen.lineTo(x(each) + 0.1, y(channel.low[each]));
    pen.fill();
    pen.stroke();
    stretch = [];
  });
}

async function refresh() {
  const span = byId("span").value;
  let view;
  try {
    view = await (await fetch(`view?span_s=${span}`)).json();
  } catch {
    view = { headline: "enose watch does not answer, so this page is out of date.", tone: "bad" };
  }
  if (span === byId("span").value) show(view);
}

async function keepRefreshing() {
  await refresh().finally(() => setTimeout(keepRefreshing, POLL_MS));
}

byId("span").addEventListener("change", refresh);
keepRefreshing();
