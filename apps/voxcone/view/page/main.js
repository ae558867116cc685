// The page's state: the settings, the point and what is shown. All else follows from those.
import {ask, clamp, element, pause, rounded} from "./common.js";
import {Controls} from "./controls.js";
import {fetcher} from "./fetcher.js";
import {Pane, valueIn} from "./pane.js";
import {Histogram, autoWindow, drawProfile} from "./plots.js";
import {connectSaving, follow, sizeOf} from "./saving.js";
import {AXES, Box, SIDES} from "./sections.js";

const QUICK_MS = 300; // a section that takes less needs no coarse one first
const about = await ask("about");
const chosen = name => document.querySelector(`[name=${name}]:checked`).value;

// A reload keeps the work. The address is new for each start of the program.
const stored = JSON.parse(sessionStorage.getItem(location.pathname)) ?? {};
addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, JSON.stringify(
  {settings: now.settings, point, output: element("output").value, ini: element("ini").value})));

// Each side has its settings, the latest state that the program has given for any of them, and the `failure` of a picture.
const now = {name: "now", settings: stored.settings ?? about.settings};
let before = null, point = stored.point ?? null;
let ran = {warnings: []}; // some faults, such as a bad frame, show only when a run reads every view
let held = null; // a crop and the box that it was set in, since it counts voxels; and the settings that it now fits
let reading = null; // the pane whose value is shown, and the place, unless that is its point
const leaves = {views: 0, sinograms: null}, windows = new Map();
const sides = () => before ? [now, before] : [now];

const unseen = about.options.filter(option => !option.seen).map(({name}) => name);
const seen = settings => Object.fromEntries(Object.entries(settings).filter(([name]) => !unseen.includes(name)).sort());

function set(name, text) {
  if (name === "roi" || name === "slices") held = null;
  else if (now.box && roi()) held ??= {roi: roi(), box: now.box};
  const {[name]: _, ...others} = now.settings;
  now.settings = text ? {...others, [name]: text} : others;
  refresh();
}

const page = {
  tool: () => chosen("tool"),
  refresh: () => refresh(),
  pointAt(pane, place) {
    if (pane === image) image.point = place;
    else if (now.box && point) SIDES[pane.normal].forEach((axis, side) => { point[axis] = now.box.middle(axis, now.box.index(axis, place[side])); });
    arrange();
    refresh();
  },
  leaf(pane, index) {
    if (pane === image) leaves[chosen("mode")] = index;
    else if (now.box && point) point[pane.normal] = now.box.middle(pane.normal, index);
    leading = pane;
    refresh();
  },
  measure(pane, ends) {
    for (const each of [...sections, image]) each.ruler = each === pane ? ends : null;
    draw();
  },
  crop(pane, corners) {
    if (pane === image || !now.box || !point) return;
    const {slices: _, ...others} = now.settings;
    now.settings = {...others, roi: now.box.crop(roi(), pane.normal, corners)};
    held = null;
    refresh();
  },
  hover(pane, place) {
    reading = {pane, place};
    read();
  },
};

const sections = [2, 1, 0].map(normal => Object.assign(new Pane(AXES[normal], page), {normal}));
const image = new Pane("image", page);
let leading = sections[0]; // is fetched first
const shown = () => chosen("mode") === "sections" ? sections : [image];
const wipe = () => before && element("wipe").valueAsNumber / 100;
const roi = () => now.settings.roi ?? now.values.roi?.text;
const scale = () => chosen("mode") === "sections" ? "volume" : `corrected ${element("corrected").checked}`;
const controls = new Controls(about.options, set);
const histogram = new Histogram(window => {
  if (window) windows.set(scale(), window);
  else windows.delete(scale());
  draw();
});

// What is missing

const wantOf = (name, request, take, more) => ({name, request, key: JSON.stringify([name, request]), take, ...more});

function stateOf(side) {
  const request = {settings: side.settings, output: side === now && about.kind === "scan" ? element("output").value : undefined};
  const want = wantOf("state", request, state => {
    Object.assign(side, {key: want.key, error: state.error}, !state.error && {...state, box: new Box(state.values)});
  }, {outlasts: () => sides().includes(side) && side.settings === request.settings});
  return want;
}

// An option that changes the grid must leave the crop where it is in the sample.
function cropOf() {
  const crop = held, settings = seen(now.settings), key = JSON.stringify(settings);
  return !crop || crop.fits === key ? [] : [wantOf("state", {settings}, state => {
    if (held !== crop || key !== JSON.stringify(seen(now.settings))) return;
    crop.fits = key;
    const carried = state.error ? roi() : new Box(state.values).carry(crop.roi, crop.box);
    if (carried !== roi()) now.settings = {...now.settings, roi: carried};
  })];
}

// Surveying and solving serve every picture of these settings, so a move of the point does not start them again.
const isShared = side => about.kind === "scan" && (side.key !== stateOf(side).key || side.values.method.text !== "fdk");

// A picture takes the place of the pane's others, but a part of a section lies over the whole of it.
function pictureOf(pane, side, name, request, placing, coarse) {
  const settings = seen(side.settings), pictures = pane.pictures[side.name];
  const plane = JSON.stringify([settings, side.box, request.index, request.sinogram, request.corrected]);
  const want = wantOf(name, {settings, ...request}, (picture, ms) => {
    if (!sides().includes(side)) return;
    if (picture.error) return void (side.failure = {plane, error: picture.error});
    const under = pane.pictures[side.name].filter(own => own.coarse && own.plane === plane);
    pane.pictures[side.name] = [...under, {...picture, ...placing(picture), plane, coarse, key: want.key}];
    if (!coarse) pane.ms = ms;
  }, {side, plane, outlasts: () => sides().includes(side) && isShared(side) && JSON.stringify(seen(side.settings)) === JSON.stringify(settings)});
  const has = pictures.some(own => own.plane === plane && (coarse || own.key === want.key));
  return has ? [] : [want];
}

function sectionOf(pane, side, coarse) {
  const cuts = side.box.cuts(pane.normal, point, pane);
  const isCoarse = coarse && cuts.coarse.step > cuts.sharp.step && !(pane.ms < QUICK_MS), cut = isCoarse ? cuts.coarse : cuts.sharp;
  return pictureOf(pane, side, "section", cut, () => side.box.placing(cut), isCoarse);
}

const counts = values => ({columns: values.columns.numbers[0], views: values["view-numbers"].numbers.length, sinograms: values.rows.numbers[0]});
const storedNumber = index => now.values["view-numbers"].numbers[index]; // which options and warnings go by
const leaf = (values, mode) => clamp(leaves[mode] ?? counts(values)[mode] >> 1, 0, counts(values)[mode] - 1);

function imageOf(side) {
  const mode = chosen("mode"), sinogram = mode === "sinograms", corrected = element("corrected").checked;
  const bin = corrected ? side.values.bin.numbers[0] : 1;
  return pictureOf(image, side, "image", {sinogram, corrected, index: leaf(side.values, mode)},
    ({step}) => ({corner: [0, 0], pitch: [step * bin, sinogram ? -step : -step * bin]}), false);
}

// The first picture goes before the state, so that a slider's every move is seen.
function wants() {
  const states = [...cropOf(), ...sides().map(stateOf).filter((want, i) => want.key !== sides()[i].key)];
  if (!now.box) return states;
  if (!point) return [...states, wantOf("locate", {settings: seen(now.settings)}, found => {
    point = now.box.size.map((size, axis) => now.box.middle(axis, found.error ? size >> 1 : found[axis]));
  })];
  const usable = sides().filter(side => side.box && !(side.error && side.key === stateOf(side).key));
  const panes = [...new Set([leading, ...sections])].filter(pane => pane !== image);
  const pictures = chosen("mode") !== "sections" ? usable.flatMap(imageOf)
    : [true, false].flatMap(coarse => panes.flatMap(pane => usable.flatMap(side => sectionOf(pane, side, coarse))));
  for (const side of sides()) if (!pictures.some(want => want.plane === side.failure?.plane)) side.failure = null;
  const [first, ...others] = pictures.filter(want => !want.side.failure);
  return first ? [first, ...states, ...others] : states;
}

// What is shown

function label(pane, title, index, count, number = index) {
  Object.assign(pane.slider, {max: count - 1}, {value: index});
  pane.canvas.ariaLabel = pane.title.textContent = `${title} ${number}`;
  const top = pane.pictures.now.at(-1);
  pane.note.textContent = top?.step > 1 ? `1 : ${top.step}` : "";
}

function arrange() {
  const {box, values} = now, mode = chosen("mode");
  for (const pane of [...sections, image]) pane.figure.hidden = !shown().includes(pane);
  element("correcting").hidden = mode === "sections";
  if (!box || !point) return;
  const ranges = roi() && box.ranges(roi());
  for (const pane of sections) {
    const axes = SIDES[pane.normal];
    Object.assign(pane, {
      unit: box.unit, point: axes.map(axis => point[axis]), pitch: axes.map(axis => box.voxel[axis]),
      bounds: axes.map(axis => [box.edge(axis, 0), box.edge(axis, box.size[axis])]),
      region: ranges && [0, 1].map(end => axes.map(axis => box.edge(axis, ranges[axis][end])))});
    label(pane, `${AXES[pane.normal]} =`, box.index(pane.normal, point[pane.normal]), box.size[pane.normal]);
  }
  if (mode === "sections") return;
  const all = counts(values), height = mode === "views" ? all.sinograms : all.views;
  Object.assign(image, {unit: "px", bounds: [[0, all.columns], [-height, 0]]});
  if (!image.point[1]) image.point = [values.center?.numbers[0] + 0.5 || all.columns / 2, -height / 2];
  const index = leaf(values, mode);
  if (mode === "views") label(image, "View", index, all.views, storedNumber(index));
  else label(image, "Row", index, all.sinograms);
}

function read() {
  if (!reading) return;
  const {pane} = reading, place = reading.place ?? pane.point, down = Math.floor(-place[1]);
  const isBefore = before && pane.pixelOf(place)[0] < wipe() * pane.size[0];
  const value = shown().includes(pane) ? valueIn(pane.pictures[isBefore ? "before" : "now"], place) : NaN;
  const where = pane === image ? `column ${Math.floor(place[0])}, ${chosen("mode") === "views" ? `row ${down}` : `view ${storedNumber(down)}`}`
    : SIDES[pane.normal].map((axis, side) => `${AXES[axis]} ${now.box?.index(axis, place[side])}`).join(", ");
  element("value").value = Number.isNaN(value) ? "" : `${where}: ${rounded(value, 5)}${pane !== image && about.kind === "scan" ? ` /${pane.unit}` : ""}`;
}

function draw() {
  const pictures = shown().flatMap(pane => pane.pictures.now.slice(-1));
  const window = windows.get(scale()) ?? autoWindow(pictures);
  for (const pane of shown()) pane.draw(window, wipe());
  histogram.draw(pictures, window);
  drawProfile(shown().find(pane => pane.ruler));
  read();
  return window;
}

// A warning that only a run gave lasts until the images or one of its remedies change.
function lasts({code, message}) {
  const bears = ({name, group}) => group === "Images" || message.includes(`\`${name}`);
  return ran.settings === now.settings ||
    (!ran.known.includes(code) && about.options.filter(bears).every(({name}) => ran.settings[name] === now.settings[name]));
}

function describe() {
  const {values, box} = now;
  element("error").textContent = now.error ?? sides().find(side => side.failure)?.failure.error ?? "";
  controls.show(now.settings, values ?? {});
  if (!values) return;
  const views = values.views ? `${(values["views-used"] ?? values.views).text} views of ${values.columns.text} × ${values.rows.text}; ` : "";
  element("facts").textContent = `${views}${box.size.join(" × ")} voxels of ${[...new Set(box.voxel.map(edge => rounded(edge)))].join(" × ")} ${box.unit}`;
  if (about.kind !== "scan") return;
  const late = ran.warnings.filter(lasts);
  controls.warn([...now.warnings.filter(({code}) => !late.some(own => own.code === code)), ...late]);
  element("size").textContent = now.error ? "" : `Output: ${sizeOf(values, element("output").value)}`;
  element("command").textContent = now.error ? "" : now.command;
}

// The window follows the first pictures, and then stays, so that changes can be judged.
const refresh = fetcher(() => document.body.classList.contains("watching") ? [] : wants(), busy => {
  arrange();
  describe();
  const window = draw();
  if (!busy && shown().every(pane => pane.pictures.now.length)) windows.set(scale(), window);
  document.body.ariaBusy = String(busy);
  if (!busy) element("activity").textContent = "";
});

async function showActivity() {
  for (let busy = false; ; await pause(400)) {
    const was = busy;
    busy = document.body.ariaBusy === "true";
    const {stage, fraction} = was && busy ? await ask("status").catch(() => ({})) : {};
    if (was && document.body.ariaBusy === "true") element("activity").textContent = stage ? `${stage} ${Math.floor(100 * fraction)}%` : "working";
  }
}

async function showLivePicture() {
  const picture = await ask("live").catch(() => null), live = element("live");
  if (!picture) return;
  URL.revokeObjectURL(live.src);
  Object.assign(live, {src: URL.createObjectURL(picture), hidden: false});
  await pause(750);
}

function compare(kept) {
  before = kept && {...now, name: "before", key: null};
  for (const pane of [...sections, image]) pane.pictures.before = kept ? pane.pictures.now : [];
  element("wiping").hidden = element("forget").hidden = !kept;
  refresh();
}

document.title = `${about.inputs.join(" ")} - Voxcone`;
element("input").textContent = about.inputs.join(" ");
element("output").value = stored.output ?? about.output ?? "volume.tif";
element("ini").value = stored.ini ?? (about.inputs.includes("settings.ini") ? "new-settings.ini" : "settings.ini");
element("notice").textContent = about.noScan && `This is shown as a volume. If it is a scan: ${about.noScan}`;
document.body.className = {scan: "of-scan", volume: "bare", live: "watching"}[about.kind];
element("modes").onchange = () => {
  Object.assign(image, {pictures: {now: [], before: []}, ruler: null, point: [0, 0]}).fit();
  refresh();
};
element("tools").onchange = () => [...sections, image].forEach(pane => { pane.mark = null; });
element("fit").onclick = () => { shown().forEach(pane => pane.fit()); refresh(); };
element("keep").onclick = () => compare(true);
element("forget").onclick = () => compare(null);
element("wipe").oninput = draw;
element("output").oninput = refresh;
let known = []; // the codes of the warnings that the page showed when it was asked to write
connectSaving(async () => {
  while (cropOf().length) await pause(50);
  known = now.warnings?.map(({code}) => code) ?? [];
  return now.settings;
}, (settings, warnings) => {
  ran = {settings, warnings, known};
  refresh();
});
showActivity();
refresh();
const run = await follow(about.kind === "live" ? showLivePicture : undefined);
if (about.kind === "live") {
  controls.warn(run.outcome.warnings ?? []);
  if (run.status === "done") {
    element("live").hidden = true;
    document.body.className = "";
    refresh();
  }
}
