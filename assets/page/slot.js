// Runs once in each gr.HTML slot, which supplies `element`, `trigger`, `upload` and `watch`.
// A control says what it does in data attributes; data-act goes to the server with the rest of them.

function save(control) {
  const svg = new XMLSerializer().serializeToString(control.closest("figure").querySelector("svg"));
  const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: control.dataset.save }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function act(control) {
  const { act, index, confirm: question } = control.dataset;
  if (question && !confirm(question)) return;
  if (act === "open") {
    for (const other of element.querySelectorAll("[data-index]")) {
      other.toggleAttribute("aria-current", other.dataset.index === index);
    }
    document.getElementById("verdict").dataset.reveal = "";
  }
  if (act === "page") element.dataset.reveal = "";
  trigger("click", { ...control.dataset });
}

// Files go up one by one, so that one which is refused does not stop the rest.
async function send(zone, chosen) {
  const files = [];
  for (const file of chosen) {
    zone.querySelector("output").value = `正在上传 ${files.length + 1} / ${chosen.length}`;
    const sent = file.size <= zone.dataset.maxBytes && (await upload(file).catch(() => null));
    files.push({ name: file.name, path: sent?.path });
  }
  zone.querySelector("output").value = zone.querySelector("input").value = "";
  if (files.length) trigger("click", { act: "upload", files });
}

element.addEventListener("click", ({ target }) => {
  const control = target.closest("[data-act], [data-save]");
  if (control) (control.dataset.save ? save : act)(control);
});

element.addEventListener("keydown", (event) => {
  if (event.target.role === "button" && ["Enter", " "].includes(event.key)) {
    event.preventDefault();
    act(event.target);
  }
});

element.addEventListener("change", ({ target }) => send(target.closest(".dropzone"), [...target.files]));

for (const name of ["dragover", "dragleave", "drop"]) {
  element.addEventListener(name, (event) => {
    const zone = event.target.closest(".dropzone");
    if (!zone) return;
    event.preventDefault();
    zone.classList.toggle("over", name === "dragover");
    if (name === "drop") send(zone, [...event.dataTransfer.files]);
  });
}

watch("value", () => {
  const marked = element.closest("[data-reveal]");
  if (!marked) return;
  delete marked.dataset.reveal;
  // Wait for the parts below, or the page may still be too short to scroll that far.
  setTimeout(() => marked.scrollIntoView({ behavior: "smooth" }), 150);
});
