// One picture on the screen, with zoom, pan and the tools. Places are in the picture's own units, such as mm,
// with the second going up.
import {element, clamp, onDrag, rounded, surface} from "./common.js";

// A picture has `values`, `width`, `height`, the place of its `corner`, and a `pitch` from value to value.
export function valueIn(pictures, [u, v]) {
  for (const picture of [...pictures].reverse()) {
    const i = Math.floor((u - picture.corner[0]) / picture.pitch[0]);
    const j = Math.floor((v - picture.corner[1]) / picture.pitch[1]);
    if (i >= 0 && i < picture.width && j >= 0 && j < picture.height) return picture.values[j * picture.width + i];
  }
  return NaN;
}

function greyed(picture, [black, white]) {
  if (picture.window === `${black} ${white}`) return picture.canvas;
  picture.window = `${black} ${white}`;
  picture.canvas ??= new OffscreenCanvas(picture.width, picture.height);
  const image = new ImageData(picture.width, picture.height), {values} = picture;
  const pixels = new Uint32Array(image.data.buffer), gain = 255 / (white - black);
  for (let i = 0; i < values.length; i++) {
    const grey = (values[i] - black) * gain + 0.5; // little-endian RGBA; NaN is black
    pixels[i] = 0xFF000000 | (grey >= 255 ? 255 : grey > 0 ? grey | 0 : 0) * 0x010101;
  }
  picture.canvas.getContext("2d").putImageData(image, 0, 0);
  return picture.canvas;
}

export class Pane {
  pictures = {now: [], before: []};
  bounds = [[0, 1], [0, 1]]; // of all that there is to see
  pitch = [1, 1];            // of a voxel or a pixel
  point = [0, 0];
  unit = "";
  ruler = null;
  region = null;
  mark = null;               // the first end of a line or a box that is drawn by keyboard

  // `page` has tool(), and takes pointAt, leaf, measure, crop, hover and refresh.
  constructor(name, page) {
    this.page = page;
    this.figure = element("pane").content.firstElementChild.cloneNode(true);
    [this.canvas, this.slider, this.title, this.note] =
      ["canvas", "input", "b", ".note"].map(selector => this.figure.querySelector(selector));
    this.figure.id = `pane-${name}`;
    element("panes").append(this.figure);
    this.fit();
    this.slider.oninput = () => page.leaf(this, this.slider.valueAsNumber);
    this.canvas.onkeydown = event => this.press(event);
    this.canvas.addEventListener("pointermove", event => page.hover(this, this.placeOf(event.offsetX, event.offsetY)));
    this.canvas.addEventListener("wheel", event => {
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -120, 120) / 500), this.placeOf(event.offsetX, event.offsetY));
    });
    onDrag(this.canvas, (x, y, event) => this.drag(x, y, event.button === 1 || event.shiftKey ? "pan" : page.tool()));
    new ResizeObserver(() => page.refresh()).observe(this.canvas);
  }

  fit() {
    this.zoom = 1;
    this.shift = [0, 0];
  }

  get size() { return [this.canvas.clientWidth, this.canvas.clientHeight]; }
  get middle() { return this.bounds.map(([low, high], side) => (low + high) / 2 + this.shift[side]); }
  get scale() { return this.zoom * Math.min(...this.bounds.map(([low, high], side) => (this.size[side] || 1) / (high - low))); }

  placeOf(x, y) {
    const {middle, scale, size} = this;
    return [middle[0] + (x - size[0] / 2) / scale, middle[1] - (y - size[1] / 2) / scale];
  }

  pixelOf([u, v]) {
    const {middle, scale, size} = this;
    return [size[0] / 2 + (u - middle[0]) * scale, size[1] / 2 - (v - middle[1]) * scale];
  }

  zoomBy(factor, about) {
    const {middle} = this, zoom = clamp(this.zoom * factor, 0.5, 4096);
    this.shift = this.shift.map((shift, side) => shift + (about[side] - middle[side]) * (1 - this.zoom / zoom));
    this.zoom = zoom;
    this.page.refresh();
  }

  span(tool, from, to) {
    if (tool === "ruler") this.page.measure(this, [from, to]);
    else this.page.crop(this, [from, to]);
  }

  drag(startX, startY, tool) {
    const from = this.placeOf(startX, startY);
    if (tool === "point") this.page.pointAt(this, from);
    return (x, y) => {
      const to = this.placeOf(x, y);
      if (tool === "point") this.page.pointAt(this, to);
      else if (tool !== "pan") this.span(tool, from, to);
      else this.panBy(from.map((at, side) => at - to[side]));
    };
  }

  panBy(distances) {
    this.shift = this.shift.map((shift, side) => shift + distances[side]);
    this.page.refresh();
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const tool = this.page.tool(), times = event.shiftKey ? 10 : 1;
    const way = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1]}[event.key];
    const leaves = {PageUp: 1, PageDown: -1}[event.key], factor = {"+": 1.25, "=": 1.25, "-": 0.8}[event.key];
    if (way && tool === "pan") {
      this.panBy(way.map(sign => sign * times * 20 / this.scale));
    } else if (way) {
      this.page.pointAt(this, this.point.map((at, side) => at + way[side] * times * this.pitch[side]));
      this.page.hover(this, null);
      if (this.mark) this.span(tool, this.mark, this.point);
    } else if (leaves) {
      this.page.leaf(this, clamp(this.slider.valueAsNumber + leaves * times, 0, Number(this.slider.max)));
      this.page.hover(this, null);
    } else if (factor) {
      this.zoomBy(factor, this.point);
    } else if (event.key === "0") {
      this.fit();
      this.page.refresh();
    } else if (event.key === "Enter" && (tool === "ruler" || tool === "region")) {
      this.mark = this.mark ? null : this.point;
    } else {
      return;
    }
    event.preventDefault();
  }

  // `wipe` is the share of the width that shows the pictures from before, or null.
  draw(window, wipe) {
    const {pen, width, height} = surface(this.canvas), {scale} = this;
    const paint = pictures => pictures.forEach(picture => {
      pen.save();
      pen.translate(...this.pixelOf(picture.corner));
      pen.scale(scale * picture.pitch[0], -scale * picture.pitch[1]);
      pen.imageSmoothingEnabled = picture.coarse || scale * picture.pitch[0] < 4;
      pen.drawImage(greyed(picture, window), 0, 0);
      pen.restore();
    });
    const line = (colour, ...pixels) => {
      pen.strokeStyle = colour;
      pen.beginPath();
      pixels.forEach(pixel => pen.lineTo(...pixel));
      pen.stroke();
    };
    paint(this.pictures.now);
    if (wipe !== null) {
      pen.save();
      pen.rect(0, 0, wipe * width, height);
      pen.clip();
      pen.clearRect(0, 0, width, height);
      paint(this.pictures.before);
      pen.restore();
      line("#fff", [wipe * width, 0], [wipe * width, height]);
    }

    // The cross leaves the point itself free to be seen.
    const [x, y] = this.pixelOf(this.point), gap = 14;
    for (const [from, to] of [[[0, y], [x - gap, y]], [[x + gap, y], [width, y]], [[x, 0], [x, y - gap]], [[x, y + gap], [x, height]]])
      line("#6cb0f766", from, to);
    if (this.region) {
      const [[left, bottom], [right, top]] = this.region.map(corner => this.pixelOf(corner));
      line("#7ddc8c", [left, top], [right, top], [right, bottom], [left, bottom], [left, top]);
    }
    pen.lineWidth = 2;
    if (this.ruler) line("#ffd24d", ...this.ruler.map(end => this.pixelOf(end)));

    const most = width / 5 / scale, power = 10 ** Math.floor(Math.log10(most));
    const bar = [5, 2, 1].map(digit => digit * power).find(length => length <= most) ?? power;
    line("#ffd24d", [10, height - 10], [10 + bar * scale, height - 10]);
    pen.fillStyle = "#ffd24d";
    pen.fillText(`${rounded(bar)} ${this.unit}`, 10, height - 16);
  }
}
