// A whole bundle as one scrolling column of pages. Only the pages near the view are in the document, and are fetched.

import { Sheet } from "./sheet.js";

const GAP = 10, CAPTION = 26; // In pixels.
const [MIN_ZOOM, MAX_ZOOM, WIDEST] = [0.3, 5, 1100];

export const box = document.getElementById("pages");
const [column, sheets, turned] = [box.firstElementChild, new Map(), new Map()];
let sizes, printed, places = [], zoom = 1, perRow = 1, drawTimer;

function readShape({ dataset }) {
  const shape = JSON.parse(dataset.shape);
  [sizes, printed] = [shape.sizes.flatMap(([width, height, count]) => Array(count).fill([width, height])), shape.printed];
}
readShape(box);

export const count = sizes.length;
export const printedOn = (number) => printed[number];
export const nameOf = (number) => (printed[number] ? `p. ${printed[number]} (PDF ${number})` : `PDF ${number}`);
export const pagesPrinted = (text) => Object.keys(printed).filter((number) => printed[number].replace(/[[\]]/g, "") === text.replace(/[[\]]/g, "")).map(Number);
export const shown = () => [...sheets.values()];
export const step = () => perRow;

// Work out where each page goes. At a zoom of 1 every page is as wide as the view allows.
function arrange() {
  const width = Math.round(zoom * Math.min(WIDEST, (box.clientWidth - GAP) / perRow - GAP));
  const whole = perRow * (width + GAP) + GAP;
  let top = 0;
  places = [];
  for (let first = 0; first < count; first += perRow) {
    const heights = sizes.slice(first, first + perRow).map(([w, h], at) => {
      const ratio = (turned.get(first + at + 1) ?? 0) % 2 ? w / h : h / w;
      return Math.round(width * Math.min(ratio, 20));
    });
    places.push(...heights.map((height, at) => ({ left: GAP + at * (width + GAP), top, width, height: height + CAPTION })));
    top += Math.max(...heights) + CAPTION;
  }
  // The room at the end lets the last page be scrolled to the top.
  Object.assign(column.style, { width: `${whole}px`, height: `${Math.max(top + GAP, places.at(-1).top + box.clientHeight)}px` });
}

// Return the first page of the row that is at this height in the column.
function pageAt(y) {
  let [low, high] = [0, count - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (places[middle].top <= y) low = middle;
    else high = middle - 1;
  }
  return low - (low % perRow) + 1;
}
export const inView = () => pageAt(box.scrollTop + Math.min(box.clientHeight / 3, places[pageAt(box.scrollTop + 1) - 1].height / 2));

function update(delay) {
  const [first, last] = [pageAt(box.scrollTop), Math.min(count, pageAt(box.scrollTop + box.clientHeight) + perRow - 1)];
  const [from, to] = [Math.max(1, first - 2 * perRow), Math.min(count, last + 2 * perRow)];
  for (const [number, sheet] of sheets) {
    if ((number < from || number > to) && !getSelection().containsNode(sheet.figure, true)) {
      sheet.close();
      sheets.delete(number);
    }
  }
  for (let number = from; number <= to; number++) if (!sheets.has(number)) add(number);
  for (const [number, sheet] of sheets) sheet.place(places[number - 1], CAPTION, turned.get(number) ?? 0);
  // Pages are fetched only once the scrolling pauses, and those in view come first.
  clearTimeout(drawTimer);
  const timer = (drawTimer = setTimeout(async () => {
    const between = (a, b) => shown().filter(({ number }) => a <= number && number <= b);
    await Promise.all(between(first, last).map((sheet) => sheet.draw()));
    box.dispatchEvent(new Event("drawn"));
    for (const sheet of [...between(last + 1, to), ...between(from, first - 1).reverse()]) if (timer === drawTimer) await sheet.draw();
  }, delay));
}

// The figures stay in page order, so that a selection can run from one into the next.
function add(number) {
  const sheet = new Sheet(box.dataset.url, number, nameOf(number));
  const next = shown().filter((other) => other.number > number).sort((a, b) => a.number - b.number)[0];
  column.insertBefore(sheet.figure, next?.figure ?? null);
  sheets.set(number, sheet);
}

// Where the view is, in a form that survives a change of zoom: a page, and how far down it.
export function position() {
  const number = pageAt(box.scrollTop + 1);
  return { number, down: (box.scrollTop - places[number - 1].top) / places[number - 1].height };
}

export function scrollTo({ number, down = 0 }) {
  box.scrollTop = places[number - 1].top + down * places[number - 1].height;
  update(0);
  return sheets.get(number);
}

function rearrange(change) {
  const before = position();
  change?.();
  arrange();
  scrollTo(before);
  box.scrollLeft = (box.scrollWidth - box.clientWidth) / 2;
}

// Take the pages' sizes and printed numbers from a newer copy of `box`. They are not all known until the bundle is split.
export function reshape(fresh) {
  rearrange(() => readShape(fresh));
  for (const sheet of shown()) sheet.rename(nameOf(sheet.number));
}
box.addEventListener("measured", ({ detail: { number, width, height } }) => {
  const [assumedWidth, assumedHeight] = sizes[number - 1];
  if (Math.abs((height / width) * (assumedWidth / assumedHeight) - 1) > 0.02) rearrange(() => (sizes[number - 1] = [width, height]));
});

export function setZoom(factor) {
  rearrange(() => (zoom = factor ? Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, zoom * factor)) : 1));
  return zoom;
}
export const rotate = (number) => rearrange(() => turned.set(number, ((turned.get(number) ?? 0) + 1) % 4));
export const setSpread = (on) => rearrange(() => (perRow = on ? 2 : 1));

export function start() {
  arrange();
  box.addEventListener("scroll", () => update(80));
  let width = box.clientWidth;
  new ResizeObserver(() => (box.clientWidth === width ? (arrange(), update(80)) : ((width = box.clientWidth), rearrange()))).observe(box);
}
