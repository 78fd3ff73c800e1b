import { startAddress } from "./address.js";
import { pointAt } from "./camera.js";
import { startColour } from "./colour/panel.js";
import { startJobs } from "./export/jobs.js";
import { startExport } from "./export/panel.js";
import { startFinder } from "./finder.js";
import { startKeys } from "./keys.js";
import { startBenchmarks } from "./lab/benchmarks.js";
import { startHistory } from "./lab/history.js";
import { startRace } from "./lab/race.js";
import { startHistogram } from "./map/histogram.js";
import { isPreviewingJulia, startJuliaPreview } from "./map/julia.js";
import { startMap } from "./map/map.js";
import { startMessages } from "./messages.js";
import { showJulia, startAdjust } from "./panels/adjust.js";
import { startEditor } from "./panels/editor.js";
import { startFiles } from "./panels/files.js";
import { showOrbit, startOrbit } from "./panels/orbit.js";
import { startPanels } from "./panels/panels.js";
import { startPlaces } from "./panels/places.js";
import { startServer } from "./server.js";
import { startStatus } from "./status.js";
import { view } from "./view.js";

// The address goes first, so that no tile of another view is asked for.
startAddress();
startMessages();
startServer();
startStatus();
const map = startMap();
map.onClick((offset) =>
  isPreviewingJulia() ? showJulia(pointAt(view.camera, offset)) : showOrbit(offset),
);
startHistogram();
startJuliaPreview();
startFinder();
startKeys(map);

startPanels();
startPlaces();
startFiles();
startColour();
startAdjust();
startEditor();
startOrbit();
startExport();
startJobs();
startRace();
startBenchmarks();
startHistory();
