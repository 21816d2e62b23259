// Orders what the theme's search finds: words lead to a lesson, and names to the reference.
// It runs in the theme's worker, ahead of the theme's code. See docs/_hooks/searching.py.
{
  /**
   * @typedef {object} Section
   * @property {string} location
   * @property {string} title
   * @property {string} title_variants
   * @property {string} text
   * @property {string[]} defines
   * @property {number} score
   */
  const [SETUP, QUERY, RESULT] = [0, 2, 3]; // the theme's kinds of message
  // The ranks. The theme's own score only breaks ties.
  const [NAMED, TAUGHT, DEFINED, COVERED, BEGUN, MENTIONED] = [60, 50, 40, 30, 20, 10];

  /** @type {Map<string, Section>} With all of their text, where a result has only an extract. */
  const sections = new Map();
  let query = "";

  /** Lower-case words, each after one space.
   * @param {string} html */
  const plain = (html) => ` ${html}`.toLowerCase().replace(/(<[^>]*>|\W)+/g, " ");

  /** @param {string} text */
  const hasEveryWord = (text) =>
    (plain(query).match(/ \w+/g) ?? []).every((word) => plain(text).includes(word));

  /** For an entry of the reference. Case and a shorter path break ties.
   * @param {string} path As `.sd.layers.Linear`. */
  const rankName = (path) => {
    const name = `.${query.replace(/^scratchdl\./, "sd.").replace(/\(.*/, "")}`;
    const [lowPath, lowName] = [path.toLowerCase(), name.toLowerCase()];
    if (!lowPath.endsWith(lowName)) return lowPath.includes(lowName) ? BEGUN : 0;
    return NAMED + (path.endsWith(name) ? 20 : 10) - path.split(".").length;
  };

  /** @param {Section} section */
  const rank = ({ location, title, title_variants, text, defines }) => {
    const [, path] = location.split("#scratchdl");
    const mentions = text.split(plain(query).trimEnd()).length - 1;
    if (path) return rankName(`.sd${path}`) || Math.min(mentions, 1);
    const isLesson = location.startsWith("tutorials/");
    const isHeaded = hasEveryWord(`${title} ${title_variants}`);
    if (isLesson && isHeaded) return TAUGHT;
    if (isLesson && defines.some((term) => plain(term).startsWith(plain(query)))) return DEFINED;
    if (isHeaded || (isLesson && defines.some(hasEveryWord))) return COVERED;
    return mentions && MENTIONED + Math.min(mentions, 9);
  };

  /** @param {Section[][]} pages Each with the sections that matched. */
  const reorder = (pages) => {
    for (const page of pages) {
      for (const found of page.filter(({ score }) => score)) {
        const tieBreak = found.score / (found.score + 1) / 2;
        found.score = rank(sections.get(found.location) ?? found) + tieBreak;
      }
      page.sort((a, b) => b.score - a.score);
    }
    pages.sort(([a], [b]) => b.score - a.score);
    // "dropout" is a word and a name, so it gets the lesson and then the entry.
    const lesson = pages.findIndex(([{ score }]) => score >= DEFINED && score < NAMED);
    if (lesson > 0 && !/[._(]/.test(query)) pages.unshift(...pages.splice(lesson, 1));
  };

  addEventListener("message", ({ data: { type, data } }) => {
    if (type === QUERY) query = data.trim();
    for (const section of type === SETUP ? data.docs : []) {
      sections.set(section.location, { ...section, text: plain(section.text) });
    }
  });
  const answer = postMessage.bind(self);
  self.postMessage = (message) => {
    if (message.type === RESULT) reorder(message.data.items);
    answer(message);
  };
}
