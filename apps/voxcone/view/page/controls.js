// A control for each option, from the program's own table; and the warnings, whose remedies set those.
import {element, make, rounded} from "./common.js";

const FIRST = ["center", "tilt", "direction", "filter", "rings", "outliers", "drift", "beam-hardening", "align", "method"];
const SLIDERS = {center: {reach: 16, step: 0.05}, tilt: {reach: 2, step: 0.01}};

class Control {
  constructor(option, set) {
    const {name, argument} = this.option = option, id = `option-${name}`;
    const words = /^[a-z0-9-]+(\|[a-z0-9-]+)+$/.test(argument) && argument.split("|");
    this.field = words ? make("select", {id}, ...["", ...words].map(word => new Option(word, word)))
                       : make("input", {id, spellcheck: false, title: argument});
    this.field.onchange = () => set(name, this.field.value.trim());
    const help = make("small", {id: `help-${name}`}, words ? option.help : `${option.help} (${argument})`);
    this.field.setAttribute("aria-describedby", help.id);
    if (name in SLIDERS) {
      this.slider = make("input", {type: "range", id: `slider-${name}`, step: SLIDERS[name].step, ariaLabel: name});
      this.slider.oninput = () => set(name, this.slider.value);
    }
    this.box = make("div", {className: "control"}, make("label", {htmlFor: id}, name), this.field, this.slider ?? "", help);
  }

  // `typed` is the page's own setting, and `value` what the program has made of it.
  show(typed, value) {
    if (typed !== this.typed) this.field.value = (this.typed = typed) ?? "";
    this.box.classList.toggle("set", typed !== undefined);
    const measured = ["measured", "recorded"].includes(value?.origin) ? " (measured)" : "";
    const unset = value && typed === undefined ? value.text + measured : this.option.fallback ?? "";
    if (this.field.options) this.field.options[0].text = typed === undefined ? `(${unset})` : "(unset)";
    else this.field.placeholder = unset;

    const number = Number.isFinite(Number(typed)) ? Number(typed) : value?.numbers[0];
    if (!this.slider || number === undefined || String(number) === this.slider.value) return;
    const {reach} = SLIDERS[this.option.name], middle = Math.round(number);
    Object.assign(this.slider, {min: middle - reach, max: middle + reach}, {value: rounded(number, 8)});
  }

  reveal() {
    this.box.closest("details").open = true;
    this.box.scrollIntoView({block: "center"});
    this.field.focus();
  }
}

export class Controls {
  // `set(name, text)` changes a setting, and "" takes it back.
  constructor(options, set) {
    this.set = set;
    this.all = new Map(options.map(option => [option.name, new Control(option, set)]));
    const groups = new Map([["Most used", FIRST.map(name => this.all.get(name).box)]]);
    for (const {name, group} of options.filter(option => !FIRST.includes(option.name)))
      groups.set(group, [...groups.get(group) ?? [], this.all.get(name).box]);
    element("controls").append(...[...groups].map(([title, boxes], i) => make("details", {open: !i}, make("summary", {}, title), ...boxes)));
  }

  show(settings, values) {
    for (const [name, control] of this.all) control.show(settings[name], values[name]);
    this.values = values;
  }

  // Views that are skipped already stay so.
  use(name, value) {
    const had = name === "skip-views" && this.values[name]?.text;
    this.set(name, had ? `${had},${value}` : value);
  }

  // A message names its remedies in backquotes: an option with its value, or one for the user to choose.
  remedies(message) {
    const quoted = new Set([...message.matchAll(/`([^`]+)`/g)].map(match => match[1]));
    return [...quoted].flatMap(words => {
      const [, name, value] = words.match(/^-*(\S*) ?(.*)$/s), control = this.all.get(name);
      if (!control) return [];
      const stated = value && !/[A-Z]/.test(value); // capitals stand for a number
      return make("button", {onclick: () => stated ? this.use(name, value) : control.reveal()}, stated ? `Use ${name} ${value}` : `Set ${name}`);
    });
  }

  warn(warnings) {
    if (JSON.stringify(warnings) === this.warned) return;
    this.warned = JSON.stringify(warnings);
    element("findings").hidden = !warnings.length;
    element("warnings").replaceChildren(...warnings.map(({code, message}) =>
      make("li", {}, make("code", {}, code), make("p", {}, message), ...this.remedies(message))));
  }
}
