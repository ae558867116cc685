// Lays out the data that page.c gathers. Strings only ever become text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const values = new Map(run.values.map((value) => [value.name, value]));
const textOf = (name) => values.get(name)?.text ?? "";
const brief = (number, digits = 4) => String(Number(number.toPrecision(digits)));
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const UNKNOWN = 65535;

// Planes are in 1/mm, and are shown as value-map has them.
const mapped = (value) => run.map[0] * value + run.map[1];
const valueUnit = run.map[0] === 1 && run.map[1] === 0 ? `/${run.unit}` : "";

function add(parent, tag, attributes = {}, ...children) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return parent.appendChild(element);
}

// The greatest of 1, 2 and 5 times a power of ten that is not above `most`.
function roundDown(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}

class Picture {
  // `frame` and `extent` are the width and height of the frame and of the plane, in one unit.
  constructor(parent, plane, frame, extent, caption) {
    const bytes = atob(plane.codes);
    this.plane = plane;
    this.codes = new Uint16Array(bytes.length / 2).map(
      (_, i) => bytes.charCodeAt(2 * i) | (bytes.charCodeAt(2 * i + 1) << 8));
    const figure = add(parent, "figure"), [width, height] = plane.size;
    this.frame = add(figure, "div", { class: "frame" });
    this.frame.style.aspectRatio = frame[0] / frame[1];
    this.canvas = add(this.frame, "canvas", { width, height, class: width < 200 ? "coarse" : "" });
    this.canvas.style.width = `${(100 * extent[0]) / frame[0]}%`;
    this.canvas.style.height = `${(100 * extent[1]) / frame[1]}%`;
    const words = add(figure, "figcaption");
    add(words, "b", {}, plane.label);
    words.append(caption);
  }

  valueOf(code) {
    const [low, high] = this.plane.range;
    return low + (code * (high - low)) / (UNKNOWN - 1);
  }

  draw(black, white, map = (value) => value) {
    const greys = new Uint8ClampedArray(UNKNOWN).map(
      (_, code) => (255 * (map(this.valueOf(code)) - black)) / (white - black));
    const [width, height] = this.plane.size, image = new ImageData(width, height);
    this.codes.forEach((code, i) => {
      if (code === UNKNOWN) return;
      const at = 4 * ((height - 1 - Math.floor(i / width)) * width + (i % width));
      image.data[at] = image.data[at + 1] = image.data[at + 2] = greys[code];
      image.data[at + 3] = 255;
    });
    this.canvas.getContext("2d").putImageData(image, 0, 0);
  }

  // The voxel under the pointer, and its value.
  probe(event) {
    const { size, first, step, axes, label } = this.plane;
    const at = [event.offsetX / this.canvas.clientWidth, 1 - event.offsetY / this.canvas.clientHeight]
      .map((fraction, side) => clamp(Math.floor(fraction * size[side]), 0, size[side] - 1));
    const code = this.codes[at[1] * size[0] + at[0]];
    const place = at.map((i, side) => `${axes[side]} = ${first[side] + i * step[side]}`);
    const value = code === UNKNOWN ? "not seen" : `${brief(mapped(this.valueOf(code)), 3)} ${valueUnit}`;
    return `${[...place, label].sort().join(", ")}: ${value}`;
  }
}

// Draws a chart's horizontal axis, and returns the functions that place values in it.
function chart(svg, [left, right], [bottom, top], title) {
  const x = (value) => 20 + (520 * (value - left)) / (right - left || 1);
  const y = (value) => 182 - (176 * (value - bottom)) / (top - bottom || 1);
  const [low, high] = [Math.min(left, right), Math.max(left, right)];
  const step = roundDown((high - low) / 4 || 1), first = Math.ceil(low / step);
  for (let i = 0; i < 12 && (first + i) * step <= high; i++) {
    const value = (first + i) * step;
    add(svg, "line", { class: "grid", x1: x(value), x2: x(value), y1: 6, y2: 186 });
    add(svg, "text", { x: x(value), y: 199 }, brief(value, 7));
  }
  add(svg, "line", { class: "grid", x1: 20, x2: 540, y1: 182, y2: 182 });
  add(svg, "text", { x: 280, y: 216 }, title);
  return [x, y];
}

function showSummary() {
  const scans = values.get("heights")?.numbers?.length ?? 1;
  const input = `${run.input || "Views in memory"}${scans > 1 ? ` and ${scans - 1} more` : ""}`;
  const title = `${input} → ${run.output || "a volume in memory"}`;
  document.title = byId("title").textContent = title;
  byId("version").textContent = `Voxcone ${run.version}`;
  const views = `${textOf("views")} views of ${textOf("columns")} × ${textOf("rows")}`;
  const voxel = values.get("voxel-size").numbers.map((edge) => brief(edge)).join(" × ");
  for (const [name, text] of [
    [scans > 1 ? `First of ${scans} scans` : "Scan", views],
    ["Volume", `${run.size.join(" × ")}, ${textOf("output-type")}`],
    ["Voxel", `${voxel} ${run.unit}`],
    ["Computed on", textOf("device") || textOf("backend")],
  ]) {
    const item = add(byId("summary"), "div");
    add(item, "dt", {}, name);
    add(item, "dd", {}, text);
  }
  for (const { code, message } of run.warnings) {
    const item = add(byId("warnings"), "li", { class: "alert" });
    add(item, "code", {}, code);
    item.append(message);
  }
  if (!run.warnings.length) add(byId("warnings"), "li", { class: "note" }, "None.");
}

// Returns the function that marks a window.
function showHistogram() {
  const svg = byId("histogram"), { shares } = run.histogram, range = run.histogram.range.map(mapped);
  const peak = Math.log10(Math.max(...shares) || 1), floor = peak - 5;
  const [x, y] = chart(svg, range, [floor, peak], `value ${valueUnit}`);
  const band = add(svg, "rect", { class: "band", y: 6, height: 176 });
  const edge = (bin) => x(range[0] + (bin * (range[1] - range[0])) / shares.length);
  const steps = shares.map((share, bin) => `V${y(Math.max(Math.log10(share), floor))}H${edge(bin + 1)}`);
  add(svg, "path", { class: "area", d: `M${edge(0)},${y(floor)}${steps.join("")}V${y(floor)}Z` });
  return (...ends) => {
    const [from, to] = ends.map((value) => clamp(x(value), edge(0), edge(shares.length)));
    band.setAttribute("x", Math.min(from, to));
    band.setAttribute("width", Math.abs(to - from));
  };
}

function showSections(markWindow) {
  const { planes } = run.sections;
  const extents = planes.map(({ size, pitch }) => size.map((count, side) => count * pitch[side]));
  const longest = Math.max(...extents.flat());
  const frame = [longest, Math.max(longest / 4, ...extents.map((extent) => extent[1]))];
  const pictures = planes.map((plane, i) => {
    const spans = [0, 1].map((side) => {
      const axis = plane.axes[side], first = plane.first[side];
      return `${axis} ${first}–${first + run.size["xyz".indexOf(axis)] - 1} ${"→↑"[side]}`;
    });
    if (Math.max(...plane.step) > 1) spans.push(`reduced ${plane.step.join(" × ")}`);
    const picture = new Picture(byId("sections"), plane, frame, extents[i], spans.join(", "));
    const length = roundDown(longest / 3);
    add(picture.frame, "div", { class: "bar" }, `${brief(length)} ${run.unit}`).style.width =
      `${(100 * length) / longest}%`;
    picture.canvas.onpointermove = (event) => (byId("probe").value = picture.probe(event));
    return picture;
  });
  if (run.seen < run.size[2])
    byId("unseen").textContent =
      `This run made ${run.seen} of ${run.size[2]} slices. The others are hatched, and not in the histogram.`;

  const ordered = (list) => [Math.min(...list), Math.max(...list)];
  const automatic = ordered(run.sections.window.map(mapped));
  const full = ordered([...automatic, ...planes.flatMap((plane) => plane.range.map(mapped))]);
  const names = ["black", "white"], ends = [...automatic];
  const update = (typed) => {
    names.forEach((name, i) => {
      byId(`${name}-slider`).value = ends[i];
      if (typed !== byId(name)) byId(name).value = brief(ends[i]);
    });
    for (const picture of pictures) picture.draw(...ends, mapped);
    markWindow(...ends);
  };
  names.forEach((name, i) => {
    Object.assign(byId(`${name}-slider`), { min: full[0], max: full[1] });
    byId(name).oninput = byId(`${name}-slider`).oninput = ({ target }) => {
      if (Number.isFinite(target.valueAsNumber)) ends[i] = target.valueAsNumber;
      update(target);
    };
  });
  for (const [id, preset] of Object.entries({ automatic, full }))
    byId(id).onclick = () => {
      ends.splice(0, 2, ...preset);
      update();
    };
  byId("window").onsubmit = (event) => event.preventDefault();
  byId("unit").textContent = valueUnit;
  update();
}

function showViews() {
  const caption = ({ window }) =>
    `Line integrals before corrections, from ${brief(window[0], 3)} to ${brief(window[1], 3)}`;
  const [view] = run.projection.planes, [lines] = run.sinogram.planes;
  const extent = view.size.map((count, side) => count * view.pitch[side]);
  const width = Math.max(extent[0], 1.6 * extent[1]), frame = [width, width / 1.6];
  new Picture(byId("projection"), view, frame, extent, caption(run.projection))
    .draw(...run.projection.window);
  new Picture(byId("sinogram"), lines, frame, frame, `${caption(run.sinogram)}; views ↑`)
    .draw(...run.sinogram.window);
}

function showCalibration() {
  const describe = (name, unit) => {
    const value = values.get(name), confidence = values.get(`${name}-confidence`)?.numbers[0];
    if (!value) return "";
    const phrases = { default: "is the default", given: "was stated" };
    const how = ["measured", "assumed", "derived"].includes(value.origin)
      ? `was ${value.origin}`
      : phrases[value.origin] ?? `was stated in ${value.origin}`;
    const trust = value.origin === "measured" && Number.isFinite(confidence)
      ? `, with confidence ${brief(confidence, 2)}`
      : "";
    return `The ${name}, ${value.text}${unit}, ${how}${trust}. `;
  };
  byId("calibrated").textContent = describe("center", "") + describe("tilt", "°");
  const costs = values.get("calibration-costs")?.numbers ?? [];
  const points = (values.get("calibration-centers")?.numbers ?? [])
    .map((center, i) => [center, costs[i]])
    .filter((point) => point.every(Number.isFinite))
    .sort((a, b) => a[0] - b[0]);
  const svg = byId("calibration");
  if (points.length < 2) {
    add(svg, "text", { x: 280, y: 110 }, "No curve: the center was not measured.");
    return;
  }
  const heights = points.map((point) => point[1]), center = values.get("center").numbers[0];
  const [x, y] = chart(svg, [points[0][0], points.at(-1)[0]],
    [Math.min(0, ...heights), Math.max(...heights)], "mismatch, by center in columns");
  add(svg, "polyline", { class: "curve", points: points.map(([a, b]) => [x(a), y(b)]).join(" ") });
  add(svg, "line", { class: "chosen", x1: x(center), x2: x(center), y1: 6, y2: 182 });
}

// The numbers are evenly spaced, from iteration `first` to the last. The scale is logarithmic.
function plotIterations(name, first, caption, goal) {
  const numbers = values.get(name)?.numbers ?? [], last = values.get("iterations-used").numbers[0];
  const points = numbers
    .map((number, i) => [first + (i * (last - first)) / (numbers.length - 1 || 1), Math.log10(number)])
    .filter((point) => Number.isFinite(point[1]));
  if (!points.length) return;
  const figure = add(byId("curves"), "figure");
  const svg = figure.appendChild(byId("calibration").cloneNode());
  svg.removeAttribute("id");
  svg.setAttribute("aria-label", `The ${name} of the iterations`);
  const heights = points.map((point) => point[1]).concat(goal > 0 ? [Math.log10(goal)] : []);
  const [bottom, top] = [Math.floor(Math.min(...heights)), Math.ceil(Math.max(...heights))];
  const [x, y] = chart(svg, [0, last], [bottom, top], "iteration");
  for (let power = bottom; power <= top; power++) {
    add(svg, "line", { class: "grid", x1: 20, x2: 540, y1: y(power), y2: y(power) });
    add(svg, "text", { x: 520, y: y(power) + (power === top ? 12 : -3) }, brief(10 ** power));
  }
  const level = y(Math.log10(goal));
  if (goal > 0) add(svg, "line", { class: "chosen", x1: 20, x2: 540, y1: level, y2: level });
  add(svg, "polyline", { class: "curve", points: points.map(([a, b]) => [x(a), y(b)]).join(" ") });
  add(figure, "figcaption", {}, caption);
}

function showConvergence() {
  byId("convergence").hidden = !values.has("residuals");
  if (!values.has("residuals")) return;
  plotIterations("residuals", 0, "The misfit to the views, as a share of them. Noise sets its floor.");
  const outcome = values.get("converged")?.numbers[0] ? "has converged" : "has not converged";
  plotIterations("changes", 1, `Each iteration's change to the volume, which ${outcome}.`,
    values.get("tolerance")?.numbers[0]);
}

// Each series of a table is a curve against the view's number.
function plotMoves(numbers, names, unit) {
  if (!numbers.length) return;
  const figure = add(byId("moves"), "figure"), views = numbers.length / names.length;
  const svg = figure.appendChild(byId("calibration").cloneNode());
  svg.removeAttribute("id");
  svg.setAttribute("aria-label", `${names.join(" and ")} of each view`);
  const most = numbers.reduce((far, number) => Math.max(far, Math.abs(number)), 0) || 1;
  const [x, y] = chart(svg, [0, views - 1], [-most, most], "view"), mark = roundDown(most);
  for (const level of [-mark, 0, mark]) {
    add(svg, "line", { class: "grid", x1: 20, x2: 540, y1: y(level), y2: y(level) });
    add(svg, "text", { x: 550, y: y(level) + 4 }, brief(level));
  }
  const caption = add(figure, "figcaption");
  names.forEach((name, k) => {
    const series = numbers.filter((_, i) => i % names.length === k);
    const rms = Math.sqrt(series.reduce((sum, number) => sum + number * number, 0) / views);
    const points = series.map((number, view) => [x(view), y(number)]).join(" ");
    add(svg, "polyline", { class: `move series${k}`, points });
    add(caption, "b", { class: `series${k}` }, name);
    caption.append(`${brief(rms, 2)} ${unit} RMS `);
  });
}

function showMotion() {
  const { motion } = run;
  byId("motion").hidden = !motion;
  if (!motion) return;
  plotMoves(motion["view-shifts"], ["Shift right", "Shift down"], "pixels");
  plotMoves(motion["view-rolls"], ["Roll"], "degrees");
  plotMoves(motion["view-angle-errors"], ["Error in angle"], "degrees");
  for (const plane of motion.slices.planes) {
    const extent = plane.size.map((count, side) => count * plane.pitch[side]);
    new Picture(byId("compared"), plane, extent, extent, "FDK, before corrections")
      .draw(...motion.slices.window);
  }
}

function showTimes() {
  const longest = Math.max(...run.times.map((time) => time.seconds));
  for (const { stage, seconds } of run.times) {
    const row = add(byId("times"), "tr"), alongside = stage === "device" || stage === "submit";
    add(row, "td", {}, alongside ? `${stage} (alongside)` : stage);
    add(row, "td", {}, seconds < 1 ? `${(1000 * seconds).toFixed(1)} ms` : `${seconds.toFixed(2)} s`);
    add(add(row, "td"), "div").style.width = `${(100 * seconds) / longest}%`;
  }
}

function showOptions() {
  byId("command").textContent = run.command;
  byId("folder").textContent = `Measured values are stated. Paths start from ${run.folder}`;
  const tables = new Map();
  for (const { name, text, origin, group } of run.values) {
    if (["calibration-centers", "calibration-costs", "residuals", "changes"].includes(name)) continue;
    if (!tables.has(group)) {
      tables.set(group, add(byId("options"), "table"));
      add(tables.get(group), "caption", {}, group ?? "Facts about the run");
    }
    const row = add(tables.get(group), "tr", { class: origin === "measured" ? origin : "" });
    for (const cell of [name, text, origin]) add(row, "td", {}, cell);
  }
  if (tables.has(null)) byId("options").append(tables.get(null));
}

showSummary();
showSections(showHistogram());
showViews();
showCalibration();
showConvergence();
showMotion();
showTimes();
showOptions();
