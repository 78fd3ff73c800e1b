import { startAddress } from "./address.js";
import { startKeys } from "./keys.js";
import { startBenchmarks } from "./lab/benchmarks.js";
import { startHistory } from "./lab/history.js";
import { startRace } from "./lab/race.js";
import { startMap } from "./map/map.js";
import { startMessages } from "./messages.js";
import { startAdjust } from "./panels/adjust.js";
import { startEditor } from "./panels/editor.js";
import { startExport } from "./panels/export.js";
import { startFiles } from "./panels/files.js";
import { showOrbit, startOrbit } from "./panels/orbit.js";
import { startPanels } from "./panels/panels.js";
import { startPlaces } from "./panels/places.js";
import { startServer } from "./server.js";
import { startStatus } from "./status.js";

// The address goes first, so that no tile of another view is asked for.
startAddress();
startMessages();
startServer();
startStatus();
const map = startMap();
map.onClick(showOrbit);
startKeys(map);

startPanels();
startPlaces();
startFiles();
startAdjust();
startEditor();
startOrbit();
startExport();
startRace();
startBenchmarks();
startHistory();
