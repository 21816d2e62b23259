// What a reader could not read on this page at this width: a list of faults.
() => {
  const HAT_GAP = 0.27; // in ems, from the top of the bar
  const faults = [];
  const range = new Range(); // just one, since every change to the page must update them all
  const all = (selector) =>
    [...document.querySelectorAll(`article ${selector}`)].filter((e) => e.checkVisibility());
  const fault = (kind, element) => faults.push(`${kind}: ${element.textContent.slice(0, 70)}`);
  const scrolls = (box) => box.scrollWidth > box.clientWidth + 1;

  /** The boxes that each match of `pattern` takes up, in the text of `element`. */
  function* matches(element, pattern) {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let text = texts.nextNode(); text; text = texts.nextNode()) {
      for (const match of text.data.matchAll(pattern)) {
        range.setStart(text, match.index);
        range.setEnd(text, match.index + match[0].length);
        yield [{ textContent: match[0] }, [...range.getClientRects()]];
      }
    }
  }
  const wraps = (boxes) => boxes.some((box) => box.top >= boxes[0].bottom - 2);

  if (document.body.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  for (const cell of all("table:not([class]) td")) {
    if (cell.getBoundingClientRect().right > innerWidth) fault("a cell is off screen", cell);
    if (cell.closest("[data-stacked]") && !getComputedStyle(cell, "::before").content.startsWith('"')) {
      fault("a stacked cell has no heading", cell);
    }
  }
  for (const box of all(".md-typeset__scrollwrap, table:not([class])").filter(scrolls)) {
    fault("a table scrolls", box);
  }
  for (const box of all("div.maths").filter(scrolls)) fault("an equation is cut off", box);
  for (const accent of all("mover > mo[stretchy=true]")) {
    const [over, under] = [accent, accent.previousElementSibling].map((e) => e.clientWidth);
    if (over < 0.8 * under) fault("a line is too short for what it covers", accent.parentElement);
  }
  for (const accent of all(":is(msqrt, mover:has(> .bar)) mover[accent] > mo:not(.bar)")) {
    const bar = accent.closest("msqrt, mover:has(> .bar)");
    const gap = accent.getBoundingClientRect().top - bar.getBoundingClientRect().top;
    if (gap < HAT_GAP * parseFloat(getComputedStyle(bar).fontSize)) fault("a hat meets a bar", bar);
  }
  for (const control of innerWidth < 640 ? all(":is(.md-button, select, input:not([type=radio]))") : []) {
    if (control.offsetHeight < 44) fault("too low for a finger", control);
  }
  for (const element of all(":is(h1, h2, h3, h4, td, :not(pre) > code):not(.highlighttable *)")) {
    for (const [word, boxes] of matches(element, /\w+/g)) {
      if (wraps(boxes)) fault("a word is broken", word);
    }
  }
  for (const output of all(".output code")) {
    for (const [row, boxes] of matches(output, /^.*\S {2,}\S.*$/gm)) {
      if (wraps(boxes)) fault("a printed row wraps", row);
    }
    for (const [verdict, [box]] of matches(output, /(?<= {2})(ok|WRONG)\b/g)) {
      if (box.right > innerWidth) fault("a verdict is off screen", verdict);
    }
  }
  for (const button of all(".md-code__nav")) {
    const [[, [firstLine]]] = matches(button.nextElementSibling, /\S/g);
    if (button.getBoundingClientRect().bottom > firstLine.top + 1) {
      fault("the copy button covers code", button.nextElementSibling);
    }
  }
  for (const listing of all(".highlighttable")) {
    const [numbers, code] = [".linenos pre", ".code code"].map(
      (part) => [...matches(listing.querySelector(part), /\S+/g)].at(-1)[1][0],
    );
    if (Math.abs(numbers.top - code.top) > 2) fault("line numbers drift", listing);
  }
  for (const image of all("img")) {
    if (image.naturalWidth < 1.9 * image.clientWidth) faults.push(`blurred: ${image.src}`);
    if (getComputedStyle(image).filter !== "none") faults.push(`recoloured: ${image.src}`);
  }

  // With this margin, whatever may wrap after inline code or maths does.
  const atoms = all(":is(p, li, td) :is(:not(pre) > code, span.maths > math)");
  for (const atom of atoms) atom.style.marginRight = "200vw";
  for (const atom of atoms) {
    let outer = atom;
    while (!outer.nextSibling && outer.parentElement.matches("a, span, strong, em")) outer = outer.parentElement;
    if (!/^[.,;:?)']/.test(outer.nextSibling?.data ?? "")) continue;
    range.setStart(outer.nextSibling, 0);
    range.setEnd(outer.nextSibling, 1);
    const isBeside = range.getBoundingClientRect().right > atom.getBoundingClientRect().right + innerWidth;
    if (!isBeside) fault("punctuation may wrap alone", outer);
  }
  for (const atom of atoms) atom.style.marginRight = "";
  return faults;
};
