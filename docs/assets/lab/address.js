// The address after its `#`: settings, or a preset's name. Links to headings use that place too.

let current = "";

/** @param {string} address */
const named = (address) => document.getElementById(address);
/** @param {string} address */
const isPreset = (address) => named(address) instanceof HTMLOptionElement;

/**
 * @param {string} address
 * @param {boolean} isUndoable Whether Back should return to the settings before.
 */
export function writeAddress(address, isUndoable = false) {
  current = address;
  // The state is for an entry that goes on showing a heading, since it has no settings.
  history[isUndoable ? "pushState" : "replaceState"](address, "", address ? `#${address}` : null);
}

/** The browser has already gone to any heading, so the settings can take their place back. */
function readAddress() {
  const hash = location.hash.slice(1);
  writeAddress(named(hash) && !isPreset(hash) ? (history.state ?? current) : hash);
}

/** @param {(address: string) => void} open Called now, and whenever the address asks for a run. */
export function followAddress(open) {
  const openAtTop = () => {
    open(current);
    scrollTo(0, 0);
  };
  addEventListener("hashchange", () => {
    const before = current;
    readAddress();
    if (current !== before) openAtTop();
  });
  // A link to the address that is already there makes no hashchange.
  for (const link of document.querySelectorAll("a")) {
    link.addEventListener("click", () => {
      if (isPreset(current) && link.hash === `#${current}`) openAtTop();
    });
  }
  readAddress();
  open(current);
  if (!current) named(location.hash.slice(1))?.scrollIntoView(); // the lab has pushed it down
}
