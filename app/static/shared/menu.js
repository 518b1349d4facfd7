/** Folds `details.menu` away on Escape, on a click or Tab elsewhere, and once an item is chosen. */
export function closeMenusOnLeaving() {
  const openMenus = () =>
    /** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll("details.menu[open]"));
  const returnToPill = () => {
    for (const menu of openMenus()) {
      menu.open = false;
      menu.querySelector("summary")?.focus();
    }
  };
  /** @param {Event} event */
  const closeOthers = (event) => {
    for (const menu of openMenus()) menu.open = event.composedPath().includes(menu);
  };
  document.addEventListener("click", (event) => {
    if (/** @type {HTMLElement} */ (event.target).closest(".item")) returnToPill();
    else closeOthers(event);
  });
  document.addEventListener("keyup", (event) => event.key === "Tab" && closeOthers(event));
  document.addEventListener("keydown", (event) => event.key === "Escape" && returnToPill());
}
