"use strict";
const root = document.documentElement;
const plots = new Map();
const PALETTE = ["blue", "orange", "violet", "teal", "grey", "red", "green"];

// Airflow's page, when this one is framed in it.
const airflow = window.frameElement && parent;

const colour = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();

function line(spec, place, chart, format) {
  const [name, kind] = (spec.style || PALETTE[place % PALETTE.length]).split(" ");
  const stroke = name === "band" ? `${colour("blue")}55` : colour(name);
  const lonely = (plot, own) => {
    const values = plot.data[own];
    return values.flatMap((value, at) => (value != null && values[at - 1] == null && values[at + 1] == null ? [at] : []));
  };
  return {
    label: spec.name,
    stroke,
    width: name === "blue" ? 2 : name === "band" ? 1 : 1.4,
    dash: kind === "dashed" ? [6, 5] : undefined,
    paths: kind === "dots" ? () => null : undefined,
    spanGaps: !chart.dated,
    points: { show: kind === "dots", filter: kind === "dots" ? undefined : lonely, size: 5, fill: stroke },
    value: (plot, value) => (value == null ? "" : format(value)),
  };
}

function draw(figure) {
  const chart = JSON.parse(figure.querySelector("script").textContent);
  const percent = { style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 };
  // The read-out keeps every whole digit, and four significant ones of a small number.
  const exact = { maximumFractionDigits: 2, maximumSignificantDigits: 4, roundingPriority: "morePrecision" };
  const format = new Intl.NumberFormat("en", chart.percent ? percent : exact).format;
  const short = chart.percent ? { style: "percent", maximumFractionDigits: 1 } : { maximumSignificantDigits: 4 };
  const tick = new Intl.NumberFormat("en", { ...short, notation: "compact" }).format;
  const timeZone = chart.zone || "UTC";
  const daily = !chart.zone && chart.positions.every((seconds) => seconds % 86400 === 0);
  // Swedish writes dates and times as ISO 8601 does.
  const clock = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: daily ? undefined : "short" });
  const stamp = (seconds) => clock.format(seconds * 1000);
  const axis = (label, more) => ({
    label, labelSize: 18, labelFont: "12px system-ui", font: "11px system-ui", stroke: colour("grey"),
    grid: { stroke: colour("line"), width: 1 }, ticks: { show: false }, ...more,
  });
  const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000];
  const days = [1, 2, 7, 14, 30, 60, 90, 180, 365, 730, 1825, 3650].map((count) => count * 86400);
  const across = chart.dated
    ? { space: daily ? 85 : 120, values: (plot, ticks) => ticks.map(stamp), ...(daily && { incrs: days }) }
    : { incrs: steps };
  const margin = chart.dated ? (daily ? 86400 : 3600) : 1;
  const options = {
    width: figure.clientWidth,
    height: figure.closest(".tall") ? 290 : 190,
    padding: [8, daily ? 34 : 52, 0, 0],
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), timeZone),
    scales: {
      x: { time: chart.dated, range: (plot, low, high) => (low < high ? [low, high] : [low - margin, high + margin]) },
      y: chart.zero ? { range: (plot, low, high) => uPlot.rangeNum(Math.min(low, 0), Math.max(high, 0), 0.1, true) } : {},
    },
    axes: [axis(chart.x, { size: 26, ...across }), axis(chart.y, { values: (plot, ticks) => ticks.map(tick) })],
    series: [
      { label: chart.x, value: (plot, value) => (value == null ? "" : chart.dated ? stamp(value) : value) },
      ...chart.lines.map((spec, place) => line(spec, place, chart, format)),
    ],
    bands: chart.lines[0].style === "band" ? [{ series: [1, 2], fill: `${colour("blue")}2a` }] : [],
  };
  plots.get(figure)?.destroy();
  plots.set(figure, new uPlot(options, [chart.positions, ...chart.lines.map((spec) => spec.values)], figure));
}

function drawAll() {
  const dark = airflow
    ? airflow.document.documentElement.classList.contains("dark")
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.classList.toggle("dark", dark);
  if (airflow) document.body.style.background = airflow.getComputedStyle(airflow.document.body).backgroundColor;
  document.querySelectorAll("figure:not([hidden], [hidden] *):has(script)").forEach(draw);
}

// True if this page holds the series' chart. If not, the server is asked for it.
function showSeries(name) {
  const figures = [...document.querySelectorAll("figure[data-series]")];
  if (!figures.some((figure) => figure.dataset.series === name)) return false;
  history.replaceState({ series: name }, "");
  figures.forEach((figure) => (figure.hidden = figure.dataset.series !== name));
  document.querySelectorAll("[data-why]").forEach((part) => (part.hidden = part.dataset.why !== name));
  document.querySelectorAll("select").forEach((select) => (select.value = name));
  drawAll();
  return true;
}

document.addEventListener("change", ({ target }) => target.matches("select") && showSeries(target.value));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link && "series" in link.dataset && showSeries(link.dataset.series)) {
    event.preventDefault();
    document.getElementById("series").scrollIntoView({ block: "nearest" });
  }
  if (link && "airflow" in link.dataset && airflow) {
    // The frame's sandbox forbids navigating Airflow's page, so its router is told instead.
    event.preventDefault();
    airflow.history.pushState(null, "", link.href);
    airflow.dispatchEvent(new PopStateEvent("popstate"));
  }
});
addEventListener("resize", drawAll);
if (airflow) new MutationObserver(drawAll).observe(airflow.document.documentElement, { attributeFilter: ["class"] });
// After Back or a reload, the picker and the chart both return to the series that was shown.
addEventListener("pageshow", () => {
  document.querySelectorAll("form").forEach((form) => form.reset());
  if (history.state?.series) showSeries(history.state.series);
});
drawAll();
if (location.search.includes("series=")) document.getElementById("series")?.scrollIntoView();
