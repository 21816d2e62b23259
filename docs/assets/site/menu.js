// Lets a keyboard work the menu that narrow screens fold away. The theme makes its
// controls of labels, which take no focus. site.css hides the panels that are out of sight.
{
  const drawer = /** @type {HTMLInputElement} */ (document.querySelector("#__drawer"));
  const opener = /** @type {HTMLElement} */ (document.querySelector(".md-header [for=__drawer]"));
  const menu = /** @type {HTMLElement} */ (document.querySelector(".md-sidebar--primary"));
  const isFolded = matchMedia("(max-width: 76.234375em)");
  const labels = [...menu.querySelectorAll("label")];
  const controls = [opener, ...labels.filter((label) => label.htmlFor !== drawer.id)];

  const markControls = () => {
    for (const control of controls) {
      control.tabIndex = isFolded.matches ? 0 : -1;
      control.role = isFolded.matches ? "button" : null;
    }
  };
  markControls();
  isFolded.addEventListener("change", markControls);
  opener.ariaLabel = "Menu";
  opener.ariaExpanded = "false";

  const moveFocus = () => {
    opener.ariaExpanded = String(drawer.checked);
    /** @type {NodeListOf<HTMLElement>} */
    const stops = menu.querySelectorAll("a, [tabindex='0']");
    const first = [...stops].find(
      (stop) => stop.getClientRects().length && getComputedStyle(stop).visibility === "visible",
    );
    (drawer.checked && first ? first : opener).focus({ preventScroll: true });
  };
  drawer.addEventListener("change", moveFocus);
  menu.addEventListener("change", moveFocus);

  // The theme itself turns Enter on a label into a click.
  addEventListener("keydown", (event) => {
    const control = controls.find((label) => label === event.target);
    if (event.key === "Escape" && drawer.checked) drawer.click();
    if (event.key === " " && control) {
      event.preventDefault();
      control.click();
    }
  });

  // An open menu covers the page, so it closes when the focus goes there.
  addEventListener("focusin", ({ target }) => {
    const isInside = target instanceof Node && (menu.contains(target) || target === opener);
    if (drawer.checked && !isInside && target !== drawer) {
      drawer.checked = false;
      opener.ariaExpanded = "false";
    }
  });
}
