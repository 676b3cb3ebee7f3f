// The sentences panel, sortable tables and the filter menu.
(() => {
  const panel = document.querySelector("dialog.panel");
  let latest;

  async function showSentences(url) {
    const content = panel.querySelector(":scope > div");
    latest = url;
    if (!panel.open) {
      content.textContent = "Finding the sentences…";
      panel.showModal();
    }
    // The open panel is one step in the history, so that Back closes it, and returns to it from a link within it.
    history[history.state?.sentences ? "replaceState" : "pushState"]({ sentences: String(url) }, "");
    const page = await whystars.get(url, "text/html").then(whystars.parse).catch(() => null);
    if (url !== latest) return;
    const part = page?.querySelector("#sentences, #problem");
    content.replaceChildren(part ?? "The sentences could not be loaded. Reload the page and try again.");
    panel.scrollTop = 0;
    if (!panel.contains(document.activeElement)) panel.querySelector("button").focus();
  }

  function followHistory() {
    if (history.state?.sentences) showSentences(history.state.sentences);
    else panel.close();
  }

  if (panel) {
    addEventListener("popstate", followHistory);
    panel.addEventListener("close", () => !panel.open && history.state?.sentences && history.back());
    followHistory();
  }

  document.addEventListener("sentences", ({ detail }) => {
    const url = new URL(panel.dataset.source, location);
    const own = new URLSearchParams(detail);
    // Keep the link's dates within the period of the page's filters.
    if (own.get("from") < url.searchParams.get("from")) own.delete("from");
    if (own.get("to") > url.searchParams.get("to")) own.delete("to");
    for (const name of own.keys()) url.searchParams.delete(name);
    for (const [name, value] of own) url.searchParams.append(name, value);
    showSentences(url);
  });

  function sortBy(header) {
    const rising = header.ariaSort ? header.ariaSort === "descending" : !header.classList.contains("n");
    const body = header.closest("table").tBodies[0];
    const key = (row) => {
      const cell = row.cells[header.cellIndex];
      const text = cell?.dataset.sort ?? cell?.textContent.trim() ?? "";
      return header.classList.contains("n") ? parseFloat(text.replace("−", "-").replaceAll(",", "")) : text;
    };
    const order = (a, b) => (typeof a === "string" ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
    const rows = [...body.rows].map((row) => [key(row), row]);
    rows.sort(([a], [b]) => Number.isNaN(a) - Number.isNaN(b) || (rising ? order(a, b) : order(b, a)));
    body.append(...rows.map(([, row]) => row));
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = rising ? "ascending" : "descending";
  }

  const openMenu = () => document.querySelector(".filters > details[open]");

  document.addEventListener("click", (event) => {
    const { target } = event;
    const link = target.closest("a[data-sentences]");
    if (link && panel && !event.metaKey && !event.ctrlKey) {
      event.preventDefault();
      showSentences(link.href);
    }
    if (target === panel) panel.close();
    if (target.matches("thead button")) sortBy(target.parentElement);
    if (openMenu()?.contains(target) === false) openMenu().open = false;
    if (target.matches("[data-print]")) print();
    // Followed as a link, this would leave #main in the address, which takes the focus again after each reload.
    if (target.matches(".skip")) {
      event.preventDefault();
      document.querySelector("main").focus();
    }
  });

  document.addEventListener("keydown", ({ key, target }) => {
    const menu = openMenu();
    if (key !== "Escape" || !menu?.contains(target)) return;
    menu.open = false;
    menu.querySelector("summary").focus();
  });
})();
