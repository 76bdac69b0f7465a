// The builder: opening a paper book, saving fields as they are left, adding and moving documents, drawing an area to
// black out, and following a build.

const EDGES = ["left", "top", "right", "bottom"];

export default function (panel, { api, request, toast, reload }) {
  const open = () => panel.querySelector("[data-filing]")?.dataset;
  const url = (route) => `${open().under}/filing${route}?id=${open().filing}`;
  const change = (...call) => api(...call).catch((error) => toast(error.message, true)).then(() => reload());
  const show = () => reload({ filing: location.hash.slice(1) });
  addEventListener("hashchange", show);
  show();
  panel.addEventListener("saved", ({ target, detail }) => target.id === "new-filing" && (location.hash = detail.id));

  // Not on "change": a value that is put back after the panel is filled again would never fire it.
  panel.addEventListener("focusout", ({ target }) => {
    const isEdited = target.form?.matches("[data-saves-itself]") && target.matches("input:not([type=checkbox])") && target.value !== target.defaultValue;
    if (isEdited) setTimeout(() => target.isConnected && target.form.requestSubmit());
  });
  panel.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.form?.id === "options" && target.form.requestSubmit());
  panel.addEventListener("change", ({ target }) => {
    if (target.type === "file") addFiles([...target.files]);
    else if (target.form?.id === "options" && target.matches("select, [type=checkbox]")) target.form.requestSubmit();
  });

  function add(documents, position) {
    panel.querySelector("#adding").reset();
    return change("POST", url("/documents"), { documents, position: Number(position) || null });
  }
  panel.addEventListener("submit", (event) => {
    if (event.target.id !== "adding") return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const fields = new FormData(event.target);
    const ticked = fields.getAll("document").map((value) => value.split(" ")).map(([bundle, page]) => ({ bundle, page }));
    if (ticked.length) add(ticked, fields.get("position"));
    else toast("Open a bundle above, and tick the documents to add.", true);
  }, true);

  async function addFiles(files) {
    const [position, under, documents] = [panel.querySelector("#adding [name=position]").value, open().under, []];
    for (const file of files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))) {
      toast(`Sending ${file.name}…`);
      const body = new FormData();
      body.append("file", file);
      try {
        documents.push({ bundle: (await (await request(`${under}/bundles`, { method: "POST", body })).json()).id, name: file.name });
      } catch (error) {
        alert(`${file.name}: ${error.message}`);
      }
    }
    if (documents.length) await add(documents, position);
  }

  let dragged;
  panel.addEventListener("dragstart", ({ target }) => (dragged = target.closest?.("[data-document]")?.dataset.document));
  document.addEventListener("dragover", (event) => open() && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!open() || "readOnly" in document.body.dataset) return;
    event.preventDefault();
    const position = event.target.closest("[data-position]")?.dataset.position;
    if (event.dataTransfer.files.length) addFiles([...event.dataTransfer.files]);
    else if (dragged && position) change("PATCH", `${url("/documents")}&document=${dragged}`, { position });
    dragged = null;
  });

  panel.addEventListener("click", ({ target }) => {
    if (target.dataset.blackOut) drawOn(panel.querySelector("#black-out"), target.dataset, `${url("/areas")}&document=${target.dataset.blackOut}`);
    if (!("tickAll" in target.dataset)) return;
    for (const box of target.closest("details").querySelectorAll("input:not(:checked)")) box.click();
  });

  let timer;
  async function follow() {
    const status = panel.querySelector("[data-building]");
    const build = status && (await api("GET", url("/build")).catch(() => ({ state: "waiting", detail: "Paperbook is not answering" })));
    const goesOn = ["waiting", "running"].includes(build?.state);
    if (goesOn) {
      status.textContent = `${build.detail || "Waiting its turn"}.`.replace(/^./, (first) => first.toUpperCase());
      status.previousElementSibling.value = build.percent ?? 0;
    }
    clearTimeout(timer);
    if (goesOn || panel.querySelector("dialog[open]")) timer = setTimeout(follow, 700);
    else reload();
  }
  panel.addEventListener("filled", () => {
    clearTimeout(timer);
    if (panel.querySelector("[data-building], [data-waiting]")) timer = setTimeout(follow, panel.querySelector("[data-building]") ? 500 : 1500);
    for (const field of panel.querySelectorAll(".in-place")) field.readOnly = "readOnly" in document.body.dataset;
  });
}

// Show a document's pages, with the areas that are already blacked out, and let a new one be dragged out.
function drawOn(dialog, { bundle, first, last, areas }, url) {
  const [form, sheet] = [dialog.querySelector("form"), dialog.querySelector(".drawn-on")];
  const [picture, fields] = [sheet.firstElementChild, form.elements];
  form.reset();
  form.dataset.api = `POST ${url}`;
  fields.page.replaceChildren(...Array.from({ length: last - first + 1 }, (_, at) => new Option(at + 1, Number(first) + at)));
  function draw() {
    const source = `/api/v1/bundles/${bundle}/pages/${fields.page.value}/picture?size=full`;
    if (picture.getAttribute("src") !== source) picture.src = source;
    const own = Object.fromEntries(EDGES.map((edge) => [edge, fields[edge].valueAsNumber]));
    const boxes = [...JSON.parse(areas).filter(({ page }) => page === Number(fields.page.value)), own].map(({ left, top, right, bottom }) => {
      const box = document.createElement("div");
      Object.assign(box.style, { left: `${left}%`, top: `${top}%`, width: `${right - left}%`, height: `${bottom - top}%` });
      return box;
    });
    for (const old of sheet.querySelectorAll("div")) old.remove();
    sheet.append(...boxes);
  }
  const pointOf = ({ clientX, clientY }) => {
    const { left, top, width, height } = picture.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.round(1000 * Math.min(1, Math.max(0, share))) / 10);
  };
  form.oninput = draw;
  sheet.onpointerdown = (event) => {
    const [x, y] = pointOf(event);
    sheet.setPointerCapture(event.pointerId);
    sheet.onpointermove = (moved) => {
      const [toX, toY] = pointOf(moved);
      [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)].forEach((value, at) => (fields[EDGES[at]].value = value));
      draw();
    };
    sheet.onlostpointercapture = () => (sheet.onpointermove = null);
  };
  draw();
  dialog.showModal();
}
