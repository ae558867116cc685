// The volume's box, and the requests for its three sections.
import {clamp} from "./common.js";

export const AXES = "xyz";
export const SIDES = [[1, 2], [0, 2], [0, 1]]; // across and up, in the section that is normal to each axis
const COARSE_SIDE = 160, WHOLE_SIDE = 2048;

// Places are in mm, in the volume's own frame.
export class Box {
  constructor(values) {
    const triple = (name, otherwise) => [0, 1, 2].map(axis => values[name]?.numbers[axis] ?? values[name]?.numbers[0] ?? otherwise);
    [this.size, this.voxel, this.offset] = [triple("size"), triple("voxel-size"), triple("offset", 0)];
    this.unit = values["length-unit"]?.text === "mm" ? "mm" : "px";
  }

  edge(axis, index) { return this.offset[axis] + (index - this.size[axis] / 2) * this.voxel[axis]; }
  exactIndex(axis, place) { return (place - this.edge(axis, 0)) / this.voxel[axis]; }
  index(axis, place) { return clamp(Math.floor(this.exactIndex(axis, place)), 0, this.size[axis] - 1); }
  middle(axis, index) { return this.edge(axis, index + 0.5); }

  // The first index and the end along each axis, of the text of a `roi`.
  ranges(roi) {
    const given = (roi ?? "").split(",").map(range => range.split(":"));
    return this.size.map((size, axis) => [Number(given[axis]?.[0] || 0), Number(given[axis]?.[1] || size)]);
  }

  // The same text, once two corners in a section have set two of its ranges.
  crop(roi, normal, corners) {
    const ranges = this.ranges(roi);
    SIDES[normal].forEach((axis, side) => {
      const [a, b] = corners.map(corner => this.index(axis, corner[side]));
      ranges[axis] = [Math.min(a, b), Math.max(a, b) + 1];
    });
    return ranges.map(range => range.join(":")).join(",");
  }

  // The text that crops in this box what `roi` crops in another. An axis that was whole stays so.
  carry(roi, from) {
    return from.ranges(roi).map((range, axis) => {
      if (range[0] === 0 && range[1] === from.size[axis]) return `0:${this.size[axis]}`;
      const [first, end] = range.map(index => Math.round(this.exactIndex(axis, from.edge(axis, index))));
      const start = clamp(first, 0, this.size[axis] - 1);
      return `${start}:${clamp(end, start + 1, this.size[axis])}`;
    }).join(",");
  }

  // The whole section at a large step; and at full resolution, or if it is large, as much as the pane shows.
  cuts(normal, point, pane) {
    const axes = SIDES[normal], count = axes.map(axis => this.size[axis]), longest = Math.max(...count);
    const whole = {normal, index: this.index(normal, point[normal]), first: [0, 0], count};
    const coarse = {...whole, step: Math.ceil(longest / COARSE_SIDE)};
    if (longest <= WHOLE_SIDE) return {coarse, sharp: {...whole, step: 1}};
    const step = 2 ** clamp(Math.floor(-Math.log2(pane.scale * Math.min(...pane.pitch))), 0, 8), grain = 128 * step;
    const corners = [pane.placeOf(0, pane.size[1]), pane.placeOf(pane.size[0], 0)];
    const [first, last] = corners.map(corner => axes.map((axis, side) => this.index(axis, corner[side])));
    const start = first.map(index => index - index % grain);
    const end = last.map((index, side) => Math.min(index - index % grain + grain, count[side], start[side] + 4096 * step));
    return {coarse, sharp: {...whole, step, first: start, count: end.map((index, side) => index - start[side])}};
  }

  // Where the picture of a cut lies.
  placing({normal, first, step}) {
    const axes = SIDES[normal];
    return {corner: axes.map((axis, side) => this.edge(axis, first[side])), pitch: axes.map(axis => step * this.voxel[axis])};
  }
}
