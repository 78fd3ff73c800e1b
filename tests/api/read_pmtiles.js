// usage: node read_pmtiles.js FILE Z/X/Y...
// Prints, as JSON, what the pmtiles package finds: the header, the metadata and each tile in base64.
import { readFileSync } from "node:fs";
import { PMTiles } from "pmtiles";

const [path, ...places] = process.argv.slice(2);
const file = new Uint8Array(readFileSync(path)).buffer;
const archive = new PMTiles({
  getKey: () => path,
  getBytes: async (offset, length) => ({ data: file.slice(offset, offset + length) }),
});

const tiles = {};
for (const place of places) {
  const tile = await archive.getZxy(...place.split("/").map(Number));
  if (tile) tiles[place] = Buffer.from(tile.data).toString("base64");
}
const [header, metadata] = [await archive.getHeader(), await archive.getMetadata()];
console.log(JSON.stringify({ header, metadata, tiles }));
