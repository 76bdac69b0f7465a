// Uploading by drag and drop, or from the file chooser, with progress.

import { csrf, element } from "./shared.js";

const form = document.getElementById("upload");
const list = document.getElementById("uploads");
let sending = 0;

form.addEventListener("submit", (event) => event.preventDefault());
form.elements.file.addEventListener("change", ({ target }) => {
  take([...target.files]);
  target.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault(); // Or the browser would open the PDF in this page's place.
    form.classList.toggle("dragging", name === "dragover");
    if (name === "drop") take([...event.dataTransfer.files]);
  });
}
addEventListener("beforeunload", (event) => sending && event.preventDefault());

async function take(files) {
  if (!files.length) return;
  files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const uploads = form.elements.volumes.checked ? [files] : files.map((file) => [file]);
  const lines = uploads.map(lineFor);
  let bundle;
  sending++;
  for (const [index, upload] of uploads.entries()) bundle = await send(upload, lines[index]);
  sending--;
  if (bundle && uploads.length === 1 && !sending) location.assign(`/bundles/${bundle.id}`);
  else {
    const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
    document.getElementById("bundles").replaceWith(page.getElementById("bundles") ?? "");
  }
}

function lineFor(files) {
  const name = element("span", files.map((file) => file.name).join(", "));
  const bar = Object.assign(element("progress"), { value: 0, ariaLabel: "Upload" });
  const words = element("p", "Waiting.", "note");
  list.appendChild(element("li")).append(name, bar, words);
  return { name, bar, words };
}

function send(files, { name, bar, words }) {
  const fail = (message) => {
    bar.remove();
    Object.assign(words, { textContent: message, className: "notice bad", role: "alert" });
    if (/password/.test(message)) form.querySelector("details").open = true;
  };
  const most = Number(form.dataset.mostMb);
  if (files.reduce((sum, file) => sum + file.size, 0) > most * 2 ** 20) {
    return fail(`The upload is larger than the limit of ${most.toLocaleString("en")} MB.`);
  }
  const body = new FormData();
  for (const field of ["password", "note"]) body.append(field, form.elements[field].value);
  body.append("urgent", form.elements.urgent.checked);
  for (const file of files) body.append("file", file);

  return new Promise((ended) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    words.textContent = "Sending…";
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
    request.upload.onload = () => (words.textContent = "Checking the file…");
    request.onloadend = () => {
      if (request.status !== 202) {
        return ended(fail(request.response?.error ?? "The upload broke off. Nothing was kept: send it again."));
      }
      bar.remove();
      name.replaceWith(Object.assign(element("a", name.textContent), { href: `/bundles/${request.response.id}` }));
      words.textContent = `Received: ${request.response.pages} pages.`;
      ended(request.response);
    };
    request.open("POST", form.dataset.to);
    request.setRequestHeader("X-CSRF-Token", csrf());
    request.send(body);
  });
}
