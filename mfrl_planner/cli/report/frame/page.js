"use strict";

const plots = [...document.querySelectorAll(".plot")];
const touchOnly = matchMedia("(hover: none)").matches;
const axis = { gridcolor: "#e8ecf0", zeroline: false, automargin: true, exponentformat: "none" };
const look = {
  font: { family: "system-ui, sans-serif", size: 12, color: "#1c2530" },
  margin: { l: 10, r: 10, t: 26, b: 10 },
  showlegend: true,
  legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom" },
  hoverlabel: { bgcolor: "white" },
  xaxis: axis,
  yaxis: axis,
  // A finger must scroll the page; the plot's own buttons turn zooming on.
  ...(touchOnly && { dragmode: false }),
};
const config = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtonsToRemove: ["select2d", "lasso2d", "autoScale2d", "resetCameraLastSave3d"],
};

async function draw(plot) {
  const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
  await Plotly.newPlot(plot, data, { template: { layout: look }, ...layout }, config);
  plot.classList.add("drawn");
  if (plot.dataset.group) plot.on("plotly_relayout", () => shareZoom(plot));
}

function shareZoom(leader) {
  const range = [...leader.layout.xaxis.range];
  for (const plot of plots) {
    const follows = plot.dataset.group === leader.dataset.group && plot.matches(".drawn");
    if (follows && String(plot.layout.xaxis.range) !== String(range)) {
      Plotly.relayout(plot, { "xaxis.range": range });
    }
  }
}

// One at a time, so that the page can be read meanwhile, and 3D last, as WebGL is slow to start.
(async () => {
  const inSpace = (plot) => plot.matches(".space");
  for (const plot of [...plots].sort((a, b) => inSpace(a) - inSpace(b))) {
    await new Promise((resume) => setTimeout(resume));
    await draw(plot).catch(reportError);
  }
})();
