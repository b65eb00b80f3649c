// Links that save what the page holds.

import { make } from "./dom.js";

/** @type {string[]} */
const urls = [];

/** @param {Blob} blob */
export function urlOf(blob) {
  urls.push(URL.createObjectURL(blob));
  return urls[urls.length - 1];
}

export function forgetDownloads() {
  for (const url of urls.splice(0)) URL.revokeObjectURL(url);
}

/** @param {File} file */
export const downloadLink = (file) =>
  make("a", { href: urlOf(file), download: file.name }, `Download ${file.name}`);

/**
 * For a file that is costly to make, and seldom wanted.
 * @param {string} name
 * @param {() => Blob | Promise<Blob>} contents
 */
export function downloadButton(name, contents) {
  const onclick = async () => make("a", { href: urlOf(await contents()), download: name }).click();
  return make("button", { className: "link", onclick }, `Download ${name}`);
}

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; ++bit) byte = byte & 1 ? 0xedb88320 ^ (byte >>> 1) : byte >>> 1;
  return byte;
});

/** @param {Uint8Array} bytes */
function crcOf(bytes) {
  let crc = ~0;
  for (const byte of bytes) crc = CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** @param {number} number */
const halves = (number) => [number & 0xffff, number >>> 16];

/** The most that a ZIP archive without its 64-bit extensions holds. */
const ZIP_LIMITS = { files: 0xffff, bytes: 0xff000000 };

/**
 * Stored, not compressed, as PKWARE's APPNOTE 4.3 lays it out.
 * @param {File[]} files
 */
async function zipOf(files) {
  const UTF8_NAMES = 0x800;
  const now = new Date();
  const time = (now.getHours() << 11) | (now.getMinutes() << 5);
  const date = ((now.getFullYear() - 1980) << 9) | ((now.getMonth() + 1) << 5) | now.getDate();
  /** @type {Blob[]} */
  const entries = [];
  /** @type {Blob[]} */
  const directory = [];
  const taken = new Set();
  let offset = 0;
  for (const file of files) {
    let own = file.name;
    for (let count = 2; taken.has(own); ++count) own = `${count}-${file.name}`;
    taken.add(own);
    const name = new Blob([own]);
    const size = halves(file.size);
    const crc = halves(crcOf(new Uint8Array(await file.arrayBuffer())));
    const common = [20, UTF8_NAMES, 0, time, date, ...crc, ...size, ...size, name.size, 0];
    const listed = Uint16Array.of(0x4b50, 0x0201, 20, ...common, 0, 0, 0, 0, 0, ...halves(offset));
    const entry = new Blob([Uint16Array.of(0x4b50, 0x0403, ...common), name, file]);
    directory.push(new Blob([listed, name]));
    entries.push(entry);
    offset += entry.size;
  }
  const list = new Blob(directory);
  const counts = [files.length, files.length, ...halves(list.size), ...halves(offset)];
  return new Blob([...entries, list, Uint16Array.of(0x4b50, 0x0605, 0, 0, ...counts, 0)]);
}

/**
 * Several, if the files are too many for one archive.
 * @param {string} stem
 * @param {File[]} files
 */
export function zipButtons(stem, files) {
  /** @type {File[][]} */
  const parts = [];
  let room = 0;
  for (const file of files) {
    if (file.size >= room || parts[parts.length - 1].length === ZIP_LIMITS.files) {
      parts.push([]);
      room = ZIP_LIMITS.bytes;
    }
    parts[parts.length - 1].push(file);
    room -= file.size;
  }
  return parts.map((part, at) =>
    downloadButton(`${stem}${at > 0 ? `-${at + 1}` : ""}.zip`, () => zipOf(part)),
  );
}
