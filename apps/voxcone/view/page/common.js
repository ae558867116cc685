// Talking to the program, and a few things that every part of the page needs.

export const element = id => document.getElementById(id);
export const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
export const rounded = (x, digits = 4) => String(Number(x.toPrecision(digits)));
export const pause = ms => new Promise(resolve => setTimeout(resolve, ms));

export function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Clears a canvas, and gives its context in CSS pixels.
export function surface(canvas) {
  const {clientWidth: width, clientHeight: height} = canvas;
  const pen = canvas.getContext("2d"), [across, down] = [width, height].map(side => Math.floor(side * devicePixelRatio));
  if (across === canvas.width && down === canvas.height) pen.reset();
  else Object.assign(canvas, {width: across, height: down});
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return {pen, width, height};
}

// Calls `move(x, y, event)` from a press until the release.
export function onDrag(canvas, begin) {
  canvas.addEventListener("pointerdown", down => {
    const move = begin(down.offsetX, down.offsetY, down);
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = event => move(event.offsetX, event.offsetY);
    canvas.onlostpointercapture = () => { canvas.onpointermove = null; };
  });
}

// Gives JSON, a picture or a blob. The program drops the work of a request that `signal` aborts.
export async function ask(name, request = {}, signal = null) {
  let answer;
  try {
    answer = await fetch(name, {method: "POST", body: JSON.stringify(request), signal});
  } catch {
    throw new Error("voxcone does not answer. Start it again, and open the new address.");
  }
  if (!answer.ok) throw Object.assign(new Error((await answer.json()).error), {status: answer.status});
  const shape = answer.headers.get("X-Picture");
  if (!shape) return answer.headers.get("Content-Type") === "image/png" ? answer.blob() : answer.json();
  const [width, height, step] = shape.split(",").map(Number);
  return {width, height, step, values: new Float32Array(await answer.arrayBuffer())};
}
