// The histogram with the grey window, and the profile along the ruler.
import {element, onDrag, rounded, surface} from "./common.js";
import {valueIn} from "./pane.js";

const BINS = 128, SAMPLES = 20000;

// Some of a picture's values in order, without the zeros of a mask.
function samplesOf(picture) {
  if (picture.samples) return picture.samples;
  const {values} = picture, samples = new Float32Array(Math.min(values.length, SAMPLES));
  const step = samples.length < values.length ? 0.6180339887498949 * values.length : 1;
  let count = 0;
  for (let i = 0, place = 0; i < samples.length; i++, place += step) {
    if (place >= values.length) place -= values.length;
    const value = values[Math.floor(place)];
    if (value !== 0 && Number.isFinite(value)) samples[count++] = value;
  }
  return picture.samples = samples.subarray(0, count).sort();
}

export function autoWindow(pictures) {
  const all = Float32Array.from(pictures.flatMap(picture => [...samplesOf(picture)])).sort();
  const at = share => all[Math.floor(share * (all.length - 1))] ?? 0;
  // A sample that fills little of the field lies wholly in the last half percent.
  const black = at(0.02), white = Math.max(at(0.995), (black + at(0.9998)) / 2);
  return white > black ? [black, white] : [Math.min(black, 0), Math.max(black, 0) || 1];
}

export class Histogram {
  range = [0, 1];
  window = [0, 1];
  dragging = false;

  // `onWindow` takes a new window, or null for an automatic one.
  constructor(onWindow) {
    const canvas = element("histogram"), ends = [element("black"), element("white")];
    const valueAt = x => this.range[0] + x / canvas.clientWidth * (this.range[1] - this.range[0]);
    const set = (end, value) => {
      const window = this.window.map((own, i) => i === end ? value : own);
      if (Number.isFinite(value) && window[0] !== window[1]) onWindow(window);
    };
    ends.forEach((input, end) => { input.oninput = () => set(end, input.valueAsNumber); });
    element("auto").onclick = () => onWindow(null);
    canvas.addEventListener("lostpointercapture", () => { this.dragging = false; });
    onDrag(canvas, start => {
      const [toBlack, toWhite] = this.window.map(value => Math.abs(value - valueAt(start)));
      const move = x => set(Number(toWhite < toBlack), valueAt(x));
      this.dragging = true;
      move(start);
      return move;
    });
  }

  draw(pictures, window) {
    const {pen, width, height} = surface(element("histogram"));
    const samples = pictures.map(samplesOf).filter(own => own.length);
    this.window = window;
    if (!this.dragging) {
      const ends = [...window, ...samples.flatMap(own => [own[0], own.at(-1)])];
      const [least, most] = [Math.min(...ends), Math.max(...ends)], margin = (most - least) / 20;
      this.range = [least - margin, most + margin];
    }
    const share = value => (value - this.range[0]) / (this.range[1] - this.range[0]);
    const counts = new Float32Array(BINS);
    for (const own of samples) for (const value of own) counts[Math.floor(share(value) * BINS)]++;
    const [left, right] = window.map(value => share(value) * width), tallest = Math.log1p(Math.max(...counts, 1));
    pen.fillStyle = "#6cb0f722";
    pen.fillRect(left, 0, right - left, height);
    pen.fillStyle = "#97a1b0";
    counts.forEach((count, i) => pen.fillRect(i * width / BINS, height, width / BINS - 0.5, -Math.log1p(count) / tallest * (height - 6)));
    pen.fillStyle = "#6cb0f7";
    for (const x of [left, right]) pen.fillRect(x - 1, 0, 2, height);
    ["black", "white"].map(element).forEach((input, end) => {
      if (input !== document.activeElement) input.value = rounded(window[end]);
    });
  }
}

export function drawProfile(pane) {
  const {pen, width, height} = surface(element("profile"));
  if (!pane) {
    element("length").value = element("length").defaultValue;
    return;
  }
  const [from, to] = pane.ruler, length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const steps = Math.min(Math.ceil(length / Math.min(...pane.pitch)), 2000) || 1;
  const curves = [pane.pictures.before, pane.pictures.now].map(pictures =>
    Array.from({length: steps + 1}, (_, i) => valueIn(pictures, from.map((at, side) => at + (to[side] - at) * i / steps))));
  const known = curves.flat().filter(Number.isFinite), [least, most] = [Math.min(...known), Math.max(...known)];
  element("length").value = `${rounded(length)} ${pane.unit}`;
  if (!known.length) return;
  curves.forEach((curve, side) => {
    pen.strokeStyle = side ? "#ffd24d" : "#97a1b0";
    pen.beginPath();
    curve.forEach((value, i) => pen.lineTo(64 + (width - 70) * i / steps, height - 6 - (height - 12) * (value - least) / (most - least || 1)));
    pen.stroke();
  });
  pen.fillStyle = "#97a1b0";
  pen.fillText(rounded(most, 3), 4, 14);
  pen.fillText(rounded(least, 3), 4, height - 4);
}
