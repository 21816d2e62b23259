// Letters in words and signs, since some cannot be seen and some look alike.

const MOST_NAMED = 5;
/** @type {Record<string, string>} */
const NAMES = { " ": "a space", "\n": "a new line", "\t": "a tab" };
/** @type {Record<string, string>} */
const STRAIGHT = { "‘": "'", "’": "'", "“": '"', "”": '"' };

/**
 * A phone's keyboard curls quotation marks, which a model may know only straight.
 * @param {string} letter
 * @param {string[]} alphabet
 */
export const straightened = (letter, alphabet) =>
  !alphabet.includes(letter) && alphabet.includes(STRAIGHT[letter]) ? STRAIGHT[letter] : letter;

/** @param {string} text */
export const visible = (text) => text.replaceAll(" ", "·").replaceAll("\n", "¶");

/** @param {string} letter */
export function nameOf(letter) {
  if (NAMES[letter]) return NAMES[letter];
  if (/[!-~]/.test(letter)) return `“${letter}”`;
  const code = `U+${letter.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return /[\p{C}\p{M}\p{Z}]/u.test(letter) ? code : `“${letter}” (${code})`;
}

/** @param {string[]} letters */
export function listed(letters) {
  const names = letters.slice(0, MOST_NAMED).map(nameOf);
  if (letters.length > MOST_NAMED) names.push(`${letters.length - MOST_NAMED} more`);
  return new Intl.ListFormat("en-GB").format(names);
}
