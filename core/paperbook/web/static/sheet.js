// One page in the reader: its picture, drawn by pdf.js, and over that its words, highlights and links.

import { getDocument, GlobalWorkerOptions, PDFWorker } from "./pdfjs/pdf.min.mjs";
import { request } from "./session.js";
import { button, element, problem } from "./shared.js";
import { boxesOf, layerOf } from "./words.js";

const PDFJS = new URL("pdfjs/", import.meta.url).href;
const SVG = "http://www.w3.org/2000/svg";
const MAX_PIXELS = 16e6; // Safari draws nothing on a larger canvas.
GlobalWorkerOptions.workerSrc = `${PDFJS}pdf.worker.min.mjs`;
// No script in a PDF is ever run: that needs pdf.js's sandbox and its annotation layer, and neither is loaded.
const OPTIONS = {
  ...{ worker: new PDFWorker(), useSystemFonts: false, enableXfa: false, stopAtErrors: false },
  ...{ cMapUrl: PDFJS, standardFontDataUrl: PDFJS, wasmUrl: PDFJS, iccUrl: PDFJS },
};

export class Sheet {
  #fetching = new AbortController();
  #bytes; #loading; #words; #drawn; #drawing;
  #svg = document.createElementNS(SVG, "svg");
  #leaf = element("div", "", "leaf");

  constructor(url, number, name) {
    Object.assign(this, { number, name, url: `${url}/pages/${number}`, bundleUrl: url });
    this.figure = Object.assign(element("figure"), { id: `page-${number}` });
    this.figure.appendChild(element("figcaption")).append(Object.assign(element("a", name), { href: this.url }));
    this.#svg.ariaHidden = "true";
    this.figure.appendChild(this.#leaf).append(this.#svg);
  }

  rename(name) {
    this.figure.querySelector("figcaption a").textContent = this.name = name;
  }

  place({ left, top, width, height }, caption, turns) {
    Object.assign(this.figure.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    [this.width, this.height] = turns % 2 ? [height - caption, width] : [width, height - caption];
    Object.assign(this.#leaf.style, { width: `${this.width}px`, height: `${this.height}px`, rotate: `${90 * turns}deg` });
  }

  // Resolves to the page's text and where it is, or to null if it has not been extracted yet.
  words() {
    return (this.#words ??= this.#fetch("words")
      .then((response) => response.json())
      .then((words) => {
        if (words) this.#lay(words);
        else this.#words = undefined;
        return words;
      }, (error) => {
        this.#words = undefined;
        throw error;
      }));
  }

  // Fetch the words again, as when the split has changed where their links lead.
  async forgetWords() {
    const had = this.#words;
    this.#words = undefined;
    if (had || this.#drawn) await this.draw();
  }

  draw() {
    return (this.#drawing = (this.#drawing ?? Promise.resolve()).then(() => this.#draw()).catch((error) => this.#fail(error)));
  }

  async #draw() {
    if (this.#fetching.signal.aborted) return;
    this.#bytes ??= this.#fetch("pdf").then((response) => response.arrayBuffer());
    const [words, bytes] = await Promise.all([this.words(), this.#bytes]);
    const [{ width, height }, turns] = [this, words?.turns ?? 0];
    if (this.#drawn === `${width} ${turns}`) return;
    const page = await (await (this.#loading ??= getDocument({ ...OPTIONS, data: bytes })).promise).getPage(1);
    const rotation = (page.rotate + 90 * turns) % 360;
    const wanted = Math.min(width * Math.max(devicePixelRatio, 1.5), Math.sqrt((MAX_PIXELS * width) / height));
    const viewport = page.getViewport({ scale: wanted / page.getViewport({ scale: 1, rotation }).width, rotation });
    const canvas = Object.assign(element("canvas"), { width: viewport.width, height: viewport.height });
    await page.render({ canvas, viewport }).promise;
    this.#show(Object.assign(canvas, { role: "img", ariaLabel: `Picture of ${this.name}` }));
    this.#drawn = `${width} ${turns}`;
    this.figure.dispatchEvent(new CustomEvent("measured", { bubbles: true, detail: { number: this.number, width: viewport.width, height: viewport.height } }));
  }

  #show(picture) {
    for (const old of this.#leaf.querySelectorAll("canvas, img, .notice")) old.remove();
    this.#leaf.prepend(picture);
  }

  // A page that pdf.js cannot draw is drawn by the server. One that could not be fetched says so, and is never blank.
  #fail(error) {
    if (this.#fetching.signal.aborted) return;
    const notice = problem(`This page could not be shown. ${error.status === undefined ? "" : error.message} `);
    notice.append(button("Try again", () => this.draw(), "plain"));
    this.#loading?.destroy();
    this.#bytes = this.#loading = undefined;
    if (error.status === 0) return this.#show(notice);
    const picture = Object.assign(element("img"), { src: `/api/v1${this.url}/picture`, alt: `Picture of ${this.name}` });
    picture.onerror = () => this.#show(notice);
    this.#show(picture);
  }

  #fetch(part) {
    return request(`${this.url}/${part}`, { signal: this.#fetching.signal });
  }

  #lay(words) {
    for (const old of this.#leaf.querySelectorAll(":scope > a")) old.remove();
    if (this.text !== words.text) {
      this.#leaf.querySelector(".textLayer")?.remove();
      this.#leaf.append(layerOf(words, this.width / this.height));
    }
    this.text = words.text;
    for (const { start, end, page, name } of words.links) {
      for (const [left, top, right, bottom] of boxesOf(words, start, end)) {
        const link = Object.assign(element("a"), { href: `${this.bundleUrl}/pages/${page}`, title: name, ariaLabel: name, draggable: false });
        Object.assign(link.style, { left: `${left / 10}%`, top: `${top / 10}%`, width: `${(right - left) / 10}%`, height: `${(bottom - top) / 10}%` });
        this.#leaf.append(link);
      }
    }
    this.figure.dispatchEvent(new CustomEvent("words", { bubbles: true, detail: { sheet: this, words } }));
  }

  // Replace this page's highlights of one kind. Boxes are in thousandths. Returns the first highlight.
  highlight(kind, boxes) {
    const group = this.#svg.querySelector(`.${kind}`) ?? document.createElementNS(SVG, "g");
    group.setAttribute("class", kind);
    this.#svg[kind === "quoted" ? "append" : "prepend"](group);
    group.replaceChildren();
    for (const [left, top, right, bottom] of boxes) {
      const mark = group.appendChild(document.createElementNS(SVG, "rect"));
      const edges = { x: left - 2, y: top - 1, width: right - left + 4, height: bottom - top + 2 };
      for (const [edge, thousandths] of Object.entries(edges)) mark.setAttribute(edge, `${thousandths / 10}%`);
    }
    return group.firstChild;
  }

  close() {
    this.#fetching.abort();
    this.#bytes?.catch(() => {});
    this.#loading?.destroy();
    this.figure.remove();
  }
}
