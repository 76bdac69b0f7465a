// The reader: going to pages and quotes, keeping the URL and the columns beside the pages true, and the keys.

import { checkDoubts, doubtKeys } from "./doubts.js";
import { findKeys } from "./find.js";
import { refresh } from "./live.js";
import { go, here, placeOf, rowAt, settle } from "./navigation.js";
import { refreshPanels } from "./panels.js";
import { copy, selectionKeys } from "./selection.js";
import { isClosed, request } from "./session.js";
import { parseHtml } from "./shared.js";
import * as viewer from "./viewer.js";
import { boxesOf, occurrences } from "./words.js";

const [contents, about, outline, entry] = ["contents", "about", "outline", "entry"].map((id) => document.getElementById(id));
const narrow = matchMedia("(max-width: 1000px)");
const remembered = (name, otherwise) => JSON.parse(localStorage.getItem(`reader ${name}`)) ?? otherwise;
const remember = (name, value) => localStorage.setItem(`reader ${name}`, value);

function showColumn(column, on) {
  column.hidden = !on;
  document.getElementById(`show-${column.id}`).ariaExpanded = on;
  document.body.style.setProperty("--controls", `${document.getElementById("controls").offsetHeight}px`);
}
for (const column of [contents, about]) {
  showColumn(column, !narrow.matches && remembered(column.id, true));
  document.getElementById(`show-${column.id}`).addEventListener("click", () => {
    showColumn(column, column.hidden);
    if (!narrow.matches) remember(column.id, !column.hidden);
  });
}
about.addEventListener("wanted", () => showColumn(about, true));

function setSpread(on) {
  viewer.setSpread(on);
  remember("spread", (document.getElementById("spread").ariaPressed = on));
}
function zoom(factor) {
  const now = viewer.setZoom(factor);
  document.getElementById("zoom").textContent = factor ? `${Math.round(100 * now)}%` : "Fit";
}

// A link to one of this bundle's pages is followed without loading the reader again.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const place = link && !(event.ctrlKey || event.metaKey || event.shiftKey) && placeOf(new URL(link.href));
  if (!place) return;
  event.preventDefault();
  for (const other of about.querySelectorAll(".fact")) other.ariaCurrent = other === link ? "true" : null;
  if (narrow.matches) for (const column of [contents, about]) showColumn(column, false);
  go(place, { remember: true });
});
document.getElementById("go").form.addEventListener("submit", (event) => {
  const found = viewer.pagesPrinted(event.target.elements.page.value.trim());
  if (found.length !== 1) return; // The server reads every other form, and lists the pages that may be meant.
  event.preventDefault();
  go({ number: found[0] }, { remember: true });
  viewer.box.focus();
});

// The column about the document follows the pages. Plugins' panels wait until a page has been drawn.
let panelsOf, drawn = false;
function fillPanels() {
  const { ordinal } = entry.dataset;
  if (!drawn || !ordinal || panelsOf === `${outline.dataset.generation} ${ordinal}`) return;
  panelsOf = `${outline.dataset.generation} ${ordinal}`;
  for (const panel of about.querySelectorAll("[data-panel]")) {
    panel.dataset.fields = `member=${ordinal}`;
    delete panel.dataset.waits;
  }
  refreshPanels();
}
viewer.box.addEventListener("drawn", () => ((drawn = true), fillPanels()));
viewer.box.addEventListener("turned", () => {
  if ((rowAt(here())?.dataset.ordinal ?? "") !== entry.dataset.ordinal) refresh().catch(() => {});
  else pointAtThisPage();
});
async function followTheSplit() {
  for (const sheet of viewer.shown()) sheet.forgetWords();
  viewer.reshape(parseHtml(await (await request(location.pathname)).text()).getElementById("pages"));
  document.getElementById("where").textContent = viewer.nameOf(here());
}
let generation = outline.dataset.generation;
document.addEventListener("changed", ({ target }) => {
  fillPanels();
  if (target === outline && generation !== outline.dataset.generation) followTheSplit().catch(() => {});
  generation = outline.dataset.generation;
  if (target === entry) outline.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
});

// A panel's link that has data-highlight is marked on its page for as long as the panel shows it.
const keptOn = (number) => [...about.querySelectorAll("a[data-highlight]")].filter((link) => placeOf(new URL(link.href))?.number === number);
function highlightKept(sheet, words) {
  const spans = keptOn(sheet.number).flatMap((link) => {
    const distance = ([start]) => Math.abs(start - Number(link.dataset.highlight));
    return occurrences(words, placeOf(new URL(link.href)).quotes[0] ?? "").sort((a, b) => distance(a) - distance(b)).slice(0, 1);
  });
  sheet.highlight("kept", spans.flatMap((span) => boxesOf(words, ...span)));
}
function pointAtThisPage() {
  for (const field of about.querySelectorAll("details:not([open]) [data-page-in-view]")) field.value = here();
  for (const item of about.querySelectorAll("[data-page]")) item.classList.toggle("here", Number(item.dataset.page) === here());
  if (!about.matches(":hover, :focus-within")) about.querySelector(".here")?.scrollIntoView({ block: "nearest" });
}
viewer.box.addEventListener("words", ({ detail: { sheet, words } }) => highlightKept(sheet, words));
about.addEventListener("filled", () => {
  pointAtThisPage();
  for (const sheet of viewer.shown().filter(({ text }) => text)) sheet.words().then((words) => highlightKept(sheet, words), () => {});
});
addEventListener("session", () => viewer.shown().forEach((sheet) => sheet.text === undefined && sheet.forgetWords()));

const turn = (pages) => go({ number: Math.min(viewer.count, Math.max(1, here() + pages * viewer.step())) });
function toDocument(row) {
  if (row?.dataset.first) go({ number: Number(row.dataset.first) });
}
const keys = {
  ...{ j: () => turn(1), k: () => turn(-1), Home: () => go({ number: 1 }), End: () => go({ number: viewer.count }) },
  ...{ "]": () => toDocument(rowAt(here())?.nextElementSibling), "[": () => toDocument(rowAt(here())?.previousElementSibling) },
  ...{ "+": () => zoom(1.25), "=": () => zoom(1.25), "-": () => zoom(0.8), f: () => zoom(0) },
  ...{ r: () => viewer.rotate(here()), t: () => setSpread(viewer.step() === 1) },
  l: () => copy(`${location.origin}${viewer.box.dataset.url}/pages/${here()}`, "The link to this page is copied."),
  "?": () => document.getElementById("keys").showModal(),
  ...{ ...findKeys, ...doubtKeys, ...selectionKeys },
};
document.addEventListener("click", ({ target }) => keys[target.dataset.key]?.());
document.addEventListener("keydown", (event) => {
  if (isClosed() || event.altKey || document.querySelector("dialog[open]")) return;
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  const fits = viewer.box.scrollWidth <= viewer.box.clientWidth;
  let key = event.key.length === 1 ? event.key.toLowerCase() : ((fits && { ArrowRight: "j", ArrowLeft: "k" }[event.key]) || event.key);
  if (event.ctrlKey || event.metaKey) key = key === "f" ? "/" : null;
  else if (typing) return event.key === "Escape" && viewer.box.focus();
  if (/^\d$/.test(key)) return Object.assign(document.getElementById("go"), { value: "" }).focus();
  if (!keys[key] || (event.repeat && key === "a")) return;
  event.preventDefault();
  keys[key]();
});

viewer.start();
if (!narrow.matches && remembered("spread", false)) setSpread(true);
const wantsDoubts = location.hash === "#doubts";
settle();
viewer.box.focus();
outline.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
if (wantsDoubts) checkDoubts();
