// Draws each [data-figure]. Plotly is large, so it loads after the page shows, and only where there is a chart.
(() => {
  const plots = [...document.querySelectorAll("[data-figure]")];
  const folder = document.documentElement.dataset.static;
  const config = { responsive: true, displayModeBar: false, showSendToCloud: false, scrollZoom: false, topojsonURL: folder };

  function queryOf(event) {
    const query = event.points[0]?.customdata;
    return typeof query === "string" && document.querySelector("dialog.panel") ? query : null;
  }

  async function draw(plot) {
    const { data, layout } = JSON.parse(plot.dataset.figure);
    await Plotly.newPlot(plot, data, layout, config);
    plot.on("plotly_hover", (event) => plot.classList.toggle("pointing", queryOf(event) !== null));
    plot.on("plotly_unhover", () => plot.classList.remove("pointing"));
    plot.on("plotly_click", (event) => {
      if (queryOf(event) !== null) document.dispatchEvent(new CustomEvent("sentences", { detail: queryOf(event) }));
    });
    plot.parentElement.querySelector("[data-image]")?.addEventListener("click", () => {
      const filename = plot.ariaLabel.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60).replace(/^-|-$/g, "").toLowerCase();
      Plotly.downloadImage(plot, { format: "png", filename, width: Math.max(plot.clientWidth, 900), height: layout.height, scale: 2 });
    });
    plot.dataset.drawn = "";
  }

  async function drawAll() {
    await document.fonts.ready; // Plotly measures its labels once.
    for (const plot of plots) await draw(plot);
  }

  if (!plots.length) return;
  // Plotly cannot redraw in time for the printer, so the style sheet scales each chart as it is.
  addEventListener("beforeprint", () => {
    for (const plot of plots) plot.style.setProperty("--width", plot.querySelector("svg")?.getAttribute("width"));
  });
  if (window.Plotly) {
    window.PlotlyGeoAssets = { topojson: { usa_110m: JSON.parse(document.body.dataset.map) } };
    drawAll();
  } else {
    const script = Object.assign(document.createElement("script"), { src: `${folder}plotly.min.js`, onload: drawAll });
    requestAnimationFrame(() => document.head.append(script));
  }
})();
