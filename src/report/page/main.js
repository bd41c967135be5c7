// Puts the page together, and keeps its charts in step with the theme and the window.

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light theme" : "Dark theme";
  drawPlots();
}

const prefersDark = window.matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => setTheme(prefersDark.matches ? "dark" : "light");
followSystem();
prefersDark.addEventListener("change", followSystem);
byId("theme").addEventListener("click", () =>
  setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark"),
);

showVerdict();
showWait();
showHotLines();
showSamples();
showTimeline();
showLanes();
showPlaces();
showContents();
showFlows();
showRequests();
showEpochs();
showRanks();
showLoader();
showFiles();
connectZoomButtons();
view.showLoop();

let drawnWidth = null;
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width !== drawnWidth) drawPlots();
  drawnWidth = contentRect.width;
  document.body.dataset.drawn = "true";
}).observe(document.body);
