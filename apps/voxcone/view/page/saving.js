// Saving the settings, and running the whole reconstruction.
import {ask, element, pause} from "./common.js";

const say = text => { element("outcome").textContent = text; };

// Returns whether it was done. A file is replaced only after a question.
async function write(request, name, settings) {
  say(`${name}: waiting for the picture that is being made`);
  try {
    await ask(request, {name, settings}).catch(error => {
      if (error.status !== 409 || !confirm(`${error.message}. Replace it?`)) throw error;
      return ask(request, {name, settings, replace: true});
    });
    return true;
  } catch (error) {
    say(error.message);
    return false;
  }
}

// Shows the program's run, if it has one, until that ends. Gives its last status.
export async function follow(meanwhile = () => {}) {
  for (;; await pause(250)) {
    const {run} = await ask("status").catch(error => ({run: {status: "failed", outcome: {error: error.message}}}));
    const running = run.status === "running";
    element("running").hidden = !running;
    element("start").disabled = running;
    element("progress").value = run.fraction ?? 0;
    if (run.status) {
      const warnings = (run.outcome?.warnings ?? []).map(warning => warning.code).join(", ");
      say({running: `${run.output}: ${run.stage || "starting"}, ${Math.floor(100 * run.fraction)}%`,
           done: `Wrote ${run.output}${warnings && `, with the warnings ${warnings}`}`,
           cancelled: `Cancelled ${run.output}`, failed: run.outcome?.error}[run.status]);
    }
    if (!running) return run;
    await meanwhile();
  }
}

// `settings()` gives a promise. `onRun(settings, warnings)` is called when a run has ended.
export function connectSaving(settings, onRun) {
  element("save").onclick = async () => {
    const name = element("ini").value.trim();
    if (await write("save", name, await settings())) say(`Wrote ${name}`);
  };
  element("start").onclick = async () => {
    element("start").disabled = true;
    const used = await settings();
    if (await write("start", element("output").value.trim(), used)) onRun(used, (await follow()).outcome?.warnings ?? []);
    element("start").disabled = false;
  };
  element("cancel").onclick = () => ask("cancel");
}

// DICOM alone has another type by default.
export function sizeOf(values, output) {
  const {text, origin} = values["output-type"], type = origin === "default" && /\.dcm\/?$/i.test(output) ? "int16" : text;
  const shape = values.shape.numbers, bits = Number(type.match(/\d+/)[0]);
  const bytes = shape.reduce((a, b) => a * b) * bits / 8, power = Math.min(Math.floor(Math.log2(bytes) / 10), 4);
  const size = Number((bytes / 1024 ** power).toPrecision(3));
  return `${[...shape].reverse().join(" × ")} voxels, ${size} ${["bytes", "KiB", "MiB", "GiB", "TiB"][power]}`;
}
