// Uploading by drag and drop, or from the file chooser. Several files are listed first, and joined only on request.

import { refresh } from "./live.js";
import { naturally } from "./order.js";
import { refreshPanels } from "./panels.js";
import { confirmSession, csrf, isClosed } from "./session.js";
import { button, element, plural, problem, toast } from "./shared.js";

const form = document.getElementById("upload");
const list = document.getElementById("uploads");
const choice = document.getElementById("choice");
const together = document.getElementById("together");
const NO_ANSWER = "Paperbook did not answer, so the upload may or may not have been kept. Look under Bundles, or send it again: it cannot be stored twice.";
let chosen = [];
let sending = 0;

addEventListener("pageshow", () => form.reset()); // Going back must not bring back an earlier upload's options.
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.file.addEventListener("change", ({ target }) => {
  choose([...target.files]);
  target.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // Otherwise the browser would navigate to the dropped file.
    form.classList.toggle("dragging", name === "dragover");
    if (name === "drop" && form.checkVisibility() && !document.querySelector("dialog[open]")) dropped(event.dataTransfer);
  });
}
document.getElementById("bundles").addEventListener("changed", refreshPanels);
addEventListener("beforeunload", (event) => sending && !isClosed() && event.preventDefault());
document.getElementById("separately").addEventListener("click", () => {
  if (chosen.length > 1 && form.elements.replaces.value) return toast("A new version is one bundle. Join these files, or remove the others.", true);
  upload(chosen.map((file) => [file]));
});
document.getElementById("joined").addEventListener("click", () => upload([chosen]));
together?.addEventListener("click", () => {
  const digits = String(chosen.length).length; // The numbers keep the files in the order that is shown.
  const files = chosen.map((file, at) => new File([file], `${String(at + 1).padStart(digits, "0")}/${file.name}`));
  upload([Object.assign(files, { folder: `${chosen[0].name.replace(/\.\w+$/, "")}, with ${plural(files.length - 1, "other file")}` })]);
});

// Each dropped folder is one bundle.
async function dropped({ files, items }) {
  const entries = [...items].filter((item) => item.kind === "file").map((item) => item.webkitGetAsEntry());
  const plain = [...files].filter((_, at) => !entries[at]?.isDirectory);
  if (plain.length) choose(plain);
  for (const folder of entries.filter((entry) => entry?.isDirectory)) {
    const inside = await filesIn(folder).catch(() => toast(`The browser could not read the folder ${folder.name}.`, true));
    if (inside) await upload([Object.assign(inside, { folder: folder.name })]);
  }
}

async function filesIn(folder, prefix = "") {
  const [reader, found] = [folder.createReader(), []];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const entry of batch) {
      if (entry.isDirectory) found.push(...(await filesIn(entry, `${prefix}${entry.name}/`)));
      else found.push(new File([await new Promise((...ends) => entry.file(...ends))], prefix + entry.name));
    }
  }
  return found;
}

function choose(files) {
  if (files.length === 1 && !chosen.length) return upload([files]);
  chosen = [...chosen, ...files].sort((a, b) => naturally(a.name, b.name));
  drawChoice();
  choice.focus();
}

function drawChoice() {
  choice.hidden = !chosen.length;
  choice.querySelector("h2").textContent = `${plural(chosen.length, "file")} to upload`;
  choice.querySelector("ol").replaceChildren(...chosen.map(drawChosen));
  for (const joining of [document.getElementById("joined"), together ?? {}]) joining.hidden = chosen.length < 2;
  document.getElementById("separately").textContent = chosen.length < 2 ? "Upload it" : "Upload as separate bundles";
}

function drawChosen(file, at) {
  const tools = element("span", "", "tools end");
  for (const [column, [text, to]] of [["Earlier", at - 1], ["Later", at + 1], ["Remove", null]].entries()) {
    const stays = to !== null && !chosen[to];
    const move = () => {
      if (stays) return;
      chosen.splice(at, 1);
      if (to !== null) chosen.splice(to, 0, file);
      drawChoice();
      (choice.querySelectorAll(".tools")[to ?? Math.max(0, at - 1)]?.children[column] ?? form.elements.file).focus();
    };
    tools.append(Object.assign(button(text, move, "plain"), { ariaLabel: `${text}: ${file.name}`, ariaDisabled: stays }));
  }
  const item = element("li");
  item.appendChild(element("div", "", "bar")).append(element("bdi", file.name), tools);
  return item;
}

// Send each list of files as one bundle, in turn. A list that has a `folder` is that folder's files, and not volumes.
async function upload(bundles, options = takeOptions()) {
  const rows = bundles.map((files) => addRow(files, options));
  for (const row of rows) await attempt(row);
}

// Return the options that were typed, and clear the form for the next upload.
function takeOptions() {
  const options = { note: form.elements.note.value, urgent: form.elements.urgent.checked, replaces: form.elements.replaces.value };
  chosen = [];
  drawChoice();
  form.reset();
  return options;
}

function addRow(files, options) {
  const [name, state] = [element("bdi", files.folder ?? files.map((file) => file.name).join(", ")), element("div")];
  state.append(element("p", "Waiting.", "note"));
  list.appendChild(element("li")).append(name, state);
  return { files, options, name, state };
}

async function attempt(row, password = "") {
  const maxMb = Number(form.dataset.mostMb);
  if (row.files.reduce((sum, file) => sum + file.size, 0) > maxMb * 2 ** 20) {
    return row.state.replaceChildren(problem(`The upload is larger than the limit of ${maxMb.toLocaleString("en")} MB.`));
  }
  sending++;
  let status, answer, token;
  await confirmSession().catch(() => {});
  do {
    token = csrf();
    ({ status, response: answer } = await send(row, password));
    // A server that refuses the session may close the connection before its answer is read.
    if (status !== 202) await confirmSession().catch(() => {});
  } while (status !== 202 && csrf() !== token);
  sending--;
  if (status === 202) received(row, answer);
  else refused(row, status, answer, password);
  await refresh().catch(() => {});
}

function send({ files, options, state }, password) {
  const body = new FormData();
  for (const [field, value] of Object.entries({ ...options, password, folder: files.folder ?? "" })) body.append(field, value);
  for (const file of files) body.append("file", file);
  const [bar, text] = [Object.assign(element("progress"), { value: 0, ariaLabel: "Upload" }), element("p", "Sending…", "note")];
  state.replaceChildren(bar, text);
  return new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
    request.upload.onload = () => (text.textContent = "Checking the file…");
    request.onloadend = () => resolve(request);
    request.open("POST", form.dataset.to);
    request.setRequestHeader("X-CSRF-Token", csrf());
    request.send(body);
  });
}

function received({ options, name, state }, bundle) {
  const link = (text) => Object.assign(element("a", text), { href: `/bundles/${bundle.id}`, dir: "auto" });
  if (bundle.already_here) {
    const notice = element("p", "This file is already here, as ", "notice");
    notice.append(link(bundle.name), options.replaces ? ". It is marked as the new version." : ".", options.note && ` Any note that it had is kept. Yours was: “${options.note}”.`);
    return state.replaceChildren(notice);
  }
  name.replaceWith(link(name.textContent));
  state.replaceChildren(element("p", `Received: ${plural(bundle.pages, "page")}.`, "note"));
  const isBusy = sending || chosen.length || form.elements.note.value || list.children.length > 1 || document.querySelector("dialog[open]");
  if (!isBusy) location.assign(`/bundles/${bundle.id}`);
}

function refused(row, status, answer, password) {
  const next = element("div", "", "row");
  if (answer?.needs_password) {
    const field = Object.assign(element("input"), { type: "password", autocomplete: "off" });
    const open = button("Open and upload", () => attempt(row, field.value));
    field.addEventListener("keydown", (event) => event.key === "Enter" && open.click());
    next.appendChild(element("label", "The file’s password")).append(field);
    next.append(open);
    if (row.files.length > 1 && !row.files.folder) {
      next.append(button("Upload as separate bundles", () => (row.name.parentElement.remove(), upload(row.files.map((file) => [file]), row.options))));
      next.append(element("p", "Volumes can be joined only if one password opens all that are locked.", "note"));
    }
  } else if (!answer?.error || ![413, 415, 422].includes(status)) {
    next.append(button("Send it again", () => attempt(row, password)));
  }
  row.state.replaceChildren(problem(answer?.error ?? NO_ANSWER), next);
  next.querySelector("input")?.focus();
  form.elements.note.value ||= answer?.error && !next.firstChild ? row.options.note : ""; // For the file that replaces it.
}
