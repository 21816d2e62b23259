// A menu for each setting.

/** @import { Settings } from "./settings.js" */

import { find, make } from "../dom.js";
import { defaults, fromAddress, isImages, NAMES, SETTINGS } from "./settings.js";

/**
 * @param {(settings: Settings) => void} onChange
 * @returns {(settings: Settings, available?: number) => void} Sets the menus.
 */
export function buildForm(onChange) {
  const menus = NAMES.map((name) => make("select", { name, id: `lab-set-${name}` }));
  const form = find("#lab-settings", HTMLElement);
  NAMES.forEach((name, i) => {
    const label = make("label", { htmlFor: menus[i].id }, SETTINGS[name].label);
    form.append(make("div", {}, label, menus[i]));
  });

  let shown = defaults();
  /** @type {Map<boolean, Settings>} What suits points does not suit images, so each keeps its own. */
  const latest = new Map();
  form.onchange = () => {
    const { settings } = fromAddress(menus.map(({ name, value }) => `${name}=${value}`).join("&"));
    const { data } = settings;
    if (isImages(data) === isImages(shown.data)) onChange(settings);
    else onChange({ ...(latest.get(isImages(data)) ?? defaults(data)), data });
  };
  return (settings, available = Infinity) => {
    shown = settings;
    latest.set(isImages(settings.data), settings);
    NAMES.forEach((name, i) => {
      const { choices, numbers = [] } = SETTINGS[name];
      const most = name === "examples" ? available : Infinity;
      const options = choices
        ? Object.entries(choices).map(([value, label]) => new Option(label, value))
        : numberOptions(numbers, Number(settings[name]), most);
      menus[i].replaceChildren(...options);
      menus[i].value = String(settings[name]);
    });
  };
}

/**
 * The menu's numbers and the chosen one. All from `most` up do the same, so one stands for them.
 * @param {number[]} numbers
 * @param {number} chosen
 * @param {number} most
 */
function numberOptions(numbers, chosen, most) {
  const offered = [...new Set([...numbers, chosen])].sort((a, b) => a - b);
  const all = chosen >= most ? chosen : offered.find((n) => n >= most);
  return offered
    .filter((n) => n < most || n === all)
    .map((n) => new Option(n === all ? `All ${most}` : `${n}`, `${n}`));
}
