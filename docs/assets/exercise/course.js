// Beside each tutorial in the course's list, how many of its exercises are right.

import { find, make } from "../dom.js";
import { recall } from "./store.js";

/** @type {Record<string, string[]>} */
const course = JSON.parse(find("#exercise-settings", HTMLScriptElement).text);

function show() {
  for (const old of document.querySelectorAll(".course-progress")) old.remove();
  for (const [address, checkers] of Object.entries(course)) {
    const works = checkers.map(recall);
    if (!works.some(Boolean)) continue;
    const right = works.filter((work) => work?.verdict?.state === "right").length;
    const bar = make("progress", { value: right, max: checkers.length, ariaHidden: "true" });
    const words = `${right} of ${checkers.length} exercises right`;
    const links = document.querySelectorAll(".course li > a:first-child");
    const target = new URL(address, location.href).href;
    [...links]
      .find((link) => link instanceof HTMLAnchorElement && link.href === target)
      ?.parentElement?.append(make("span", { className: "course-progress" }, bar, words));
  }
}

show();
addEventListener("pageshow", show); // after the Back button
addEventListener("storage", show); // after work in another tab
