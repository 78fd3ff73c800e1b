// Reads one of the server's PNGs row by row as it arrives, which a browser's own decoder will not do
// for a script. The server writes 8-bit RGB, unfiltered.

const SIGNATURE_BYTES = 8;
const CRC_BYTES = 4;
const IDAT = 0x49444154;

/**
 * Passes on what the IDAT chunks hold.
 * @returns {TransformStream<Uint8Array<ArrayBuffer>, BufferSource>}
 */
function imageChunks() {
  const head = new DataView(new ArrayBuffer(8)); // a chunk's length and type
  let [inHead, toPass, toSkip] = [0, 0, SIGNATURE_BYTES];
  return new TransformStream({
    transform(bytes, output) {
      for (let at = 0; at < bytes.length;) {
        const part = bytes.subarray(at, at + (toPass || toSkip || 1));
        at += part.length;
        if (toPass) {
          output.enqueue(part);
          toPass -= part.length;
        } else if (toSkip) {
          toSkip -= part.length;
        } else {
          head.setUint8(inHead, part[0]);
          inHead = (inHead + 1) % head.byteLength;
          if (inHead > 0) continue;
          toPass = head.getUint32(4) === IDAT ? head.getUint32(0) : 0;
          toSkip = head.getUint32(0) - toPass + CRC_BYTES;
        }
      }
    },
  });
}

/**
 * Fills the image from the top, and yields how many of its rows are whole each time that more come.
 * A stream that is cut short or aborted just ends.
 * @param {ReadableStream} png of the image's size
 * @param {ImageData} image
 */
export async function* decodeRows(png, { width, height, data }) {
  const inflated = png.pipeThrough(imageChunks()).pipeThrough(new DecompressionStream("deflate"));
  const reader = inflated.getReader();
  const next = async () => (await reader.read().catch(() => null))?.value;
  const rowBytes = 1 + 3 * width; // the filter's number comes first
  const rgb = new Uint8Array(rowBytes * height);
  let [received, rows] = [0, 0];
  for (let bytes = await next(); bytes; bytes = await next()) {
    rgb.set(bytes, received);
    received += bytes.length;
    for (; (rows + 1) * rowBytes <= received; rows++) {
      for (let x = 0, from = rows * rowBytes + 1, to = rows * width * 4; x < width; x++) {
        data[to++] = rgb[from++];
        data[to++] = rgb[from++];
        data[to++] = rgb[from++];
        data[to++] = 255;
      }
    }
    yield rows;
  }
}
