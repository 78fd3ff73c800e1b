// Says why the map is not whole.
import { call } from "../api.js";
import { make } from "../dom.js";
import { clearMessage, showMessage } from "../messages.js";

/** @import { Tiles } from "./tiles.js" */

/** With no tile for this long, the user is told whether the server is slow or silent. */
const PATIENCE_MS = 5000;
const HEALTH_MS = 3000;

export class TroubleReport {
  #tiles;
  #timer = 0;
  /** @type {"slow" | "silent" | undefined} */
  #stall;

  /** @param {Tiles} tiles */
  constructor(tiles) {
    this.#tiles = tiles;
  }

  /** @param {boolean} progress whether a tile has just come */
  update(progress) {
    const { finished } = this.#tiles;
    if (progress || finished) {
      clearTimeout(this.#timer);
      this.#timer = 0;
      this.#stall = undefined;
    }
    if (!finished && !this.#timer) this.#timer = setTimeout(() => this.#askServer(), PATIENCE_MS);
    this.#show();
  }

  async #askServer() {
    const timer = this.#timer;
    const signal = AbortSignal.timeout(HEALTH_MS);
    // Tiles that have failed tell their own story, and the server may have asked for quiet.
    const failing = this.#tiles.wanted.some((tile) => tile.trouble);
    const alive = failing || (await call("healthz", { signal }).then(Boolean, () => false));
    if (timer !== this.#timer) return;
    this.#stall = alive ? "slow" : "silent";
    this.#timer = 0;
    this.update(false);
  }

  #show() {
    const { wanted } = this.#tiles;
    const troubles = wanted.flatMap((tile) => tile.trouble ?? []);
    const trouble = troubles.find(({ lasting }) => lasting) ?? troubles[0];
    const again = make("button", { onclick: () => this.#tiles.restart() }, "Try again");
    /** @type {(title: string, ...lines: (Node | string)[]) => void} */
    const fail = (title, ...lines) => showMessage("tiles", "error", title, ...lines);

    if (wanted.length === 0) fail("This place is off the map", "Press H to return to the set.");
    else if (trouble?.lasting && trouble.error.status < 500)
      fail("This view cannot be drawn", trouble.error.message);
    else if (trouble?.lasting) fail("Some tiles were not drawn", trouble.error.message, again);
    else if (trouble) fail("Tiles are not arriving", `${trouble.error.message} Trying again…`);
    else if (this.#stall === "silent")
      fail("Tiles are not arriving", "The server is not answering.", again);
    else if (this.#stall === "slow")
      showMessage(
        "tiles",
        "note",
        "Still drawing",
        "Fewer iterations or samples would be quicker.",
      );
    else clearMessage("tiles");
  }
}
