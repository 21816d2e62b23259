// A reader's answers and verdicts, kept in this browser and nowhere else.

/**
 * @typedef {{ state: string, message: string, output: string }} Verdict
 * @typedef {{ answer: string, verdict?: Verdict }} Work
 */

// One host may serve several copies of the site.
const SITE = new URL("../../", import.meta.url).pathname;

/**
 * @param {string} checker
 * @returns {Work | undefined}
 */
export function recall(checker) {
  try {
    const work = JSON.parse(localStorage.getItem(`${SITE}answers/${checker}`) ?? "{}");
    return typeof work.answer === "string" ? work : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Whether it was kept. A browser may refuse, or be full.
 * @param {string} checker
 * @param {Work} work
 */
export function keep(checker, work) {
  try {
    localStorage.setItem(`${SITE}answers/${checker}`, JSON.stringify(work));
    return true;
  } catch {
    return false;
  }
}
