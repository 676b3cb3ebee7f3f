// Draws each [data-figure]. Plotly is large, so it runs after the page shows, and only where there is a chart.
(() => {
  const plots = () => [...document.querySelectorAll("[data-figure]")];
  const folder = document.documentElement.dataset.static;
  const config = { responsive: true, displayModeBar: false, showSendToCloud: false, scrollZoom: false, topojsonURL: folder };

  function queryOf(event) {
    const query = event.points[0]?.customdata;
    return typeof query === "string" && document.querySelector("dialog.panel") ? query : null;
  }

  const open = (query) => document.dispatchEvent(new CustomEvent("sentences", { detail: query }));
  const plainText = (html) => new DOMParser().parseFromString(html.replaceAll("<br>", ". "), "text/html").body.textContent;
  const escaped = (text) => Object.assign(document.createElement("p"), { textContent: text }).innerHTML;

  // A row's name may take about a third of the chart's width.
  function shortened(html, limit) {
    const letters = [...plainText(html)];
    return letters.length > limit ? escaped(`${letters.slice(0, limit - 1).join("").trimEnd()}…`) : html;
  }

  // The arrow keys walk through the points that open sentences, in reading order, and Enter opens them.
  function addKeys(plot, data) {
    const all = data.flatMap((trace, curveNumber) =>
      (trace.customdata ?? []).map((query, pointNumber) => ({ curveNumber, pointNumber, query, trace })),
    );
    const points = all.filter(({ query, trace }) => typeof query === "string" && trace.type !== "scattergeo");
    if (!points.length || !document.querySelector("dialog.panel")) return;
    const place = ({ trace, pointNumber }) => (trace.locations ? trace.hovertext[pointNumber] : plot.layout.yaxis.ticktext ? trace.y[pointNumber] : 0);
    points.sort((a, b) => (place(a) < place(b) ? -1 : Number(place(a) > place(b))));
    const caption = plot.nextElementSibling;
    let at = -1;

    function show() {
      const point = points[at];
      caption.textContent = point ? `${plainText(point.trace.hovertext[point.pointNumber])}. Enter opens the sentences.` : "Use the arrow keys to move through the chart.";
      if (point?.trace.locations) Plotly.restyle(plot, { selectedpoints: data.map((trace) => (trace === point.trace ? [point.pointNumber] : [])) });
      else if (point) Plotly.Fx.hover(plot, [{ curveNumber: point.curveNumber, pointNumber: point.pointNumber }]);
    }

    Object.assign(plot, { tabIndex: 0, role: "application", ariaRoleDescription: "chart" });
    plot.addEventListener("focus", () => plot.matches(":focus-visible") && show());
    plot.addEventListener("blur", () => {
      caption.textContent = "";
      if (points[at]?.trace.locations) Plotly.restyle(plot, { selectedpoints: null });
      else Plotly.Fx.unhover(plot);
    });
    plot.addEventListener("keydown", (event) => {
      const to = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: points.length }[event.key];
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (to !== undefined) {
        at = Math.max(0, Math.min(to, points.length - 1));
        show();
      } else if (["Enter", " "].includes(event.key) && at >= 0) open(points[at].query);
      else return;
      event.preventDefault();
    });
  }

  // An image travels without its page, so it carries the card's title and the reviews that it covers.
  function save(plot) {
    const { data, layout } = JSON.parse(plot.dataset.figure);
    const heading = plot.closest(".card").querySelector("h2").textContent;
    const scope = [document.querySelector("[data-scope]")?.dataset.scope, document.querySelector("[data-synthetic]")?.textContent];
    const subtitle = { text: escaped(scope.filter(Boolean).join(" · ")), font: { size: 12 } };
    const title = { text: `<b>${escaped(heading)}</b>`, subtitle, font: { size: 16 }, x: 0.015, y: 1, yanchor: "top", pad: { t: 24 } };
    const filename = plot.ariaLabel.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60).replace(/^-|-$/g, "").toLowerCase();
    const size = { width: Math.max(plot.clientWidth, 900), height: layout.height + 110, scale: 2 };
    Plotly.downloadImage({ data, layout: { ...layout, title, margin: { ...layout.margin, t: 120 } }, config }, { format: "png", filename, ...size });
  }

  async function draw(plot) {
    const { data, layout } = JSON.parse(plot.dataset.figure);
    if (layout.yaxis?.ticktext) layout.yaxis.ticktext = layout.yaxis.ticktext.map((text) => shortened(text, Math.floor(plot.clientWidth / 19)));
    if (layout.geo) plot.style.height = `${(layout.height = Math.min(layout.height, 0.62 * plot.clientWidth + 70))}px`;
    await Plotly.newPlot(plot, data, layout, config);
    plot.on("plotly_hover", (event) => plot.classList.toggle("pointing", queryOf(event) !== null));
    plot.on("plotly_unhover", () => plot.classList.remove("pointing"));
    plot.on("plotly_click", (event) => {
      if (queryOf(event) !== null) open(queryOf(event));
    });
    addKeys(plot, data);
    plot.closest(".card").querySelector("[data-image]").addEventListener("click", () => save(plot));
    plot.dataset.drawn = "";
  }

  async function drawAll() {
    await document.fonts.ready; // Plotly measures its labels once.
    for (const plot of plots()) if (!plot.firstChild) await draw(plot);
  }

  if (!plots().length) return;
  document.addEventListener("renewed", () => window.Plotly && drawAll());
  // Plotly cannot redraw in time for the printer, so the style sheet scales each chart as it is.
  addEventListener("beforeprint", () => {
    for (const plot of plots()) plot.style.setProperty("--width", plot.querySelector("svg")?.getAttribute("width"));
  });
  if (window.Plotly) {
    window.PlotlyGeoAssets = { topojson: JSON.parse(document.body.dataset.map) };
    drawAll();
  } else {
    const script = Object.assign(document.createElement("script"), { src: `${folder}plotly.min.js`, onload: drawAll });
    script.onerror = () => plots().forEach((plot) => (plot.dataset.failed = ""));
    requestAnimationFrame(() => document.head.append(script));
  }
})();
