// Holds the form and the recordings, and shows what the server makes of them.
import { record } from "./recorder.js";

const find = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const clone = (id) => find(`template#${id}`).content.firstElementChild.cloneNode(true);
const form = find("form");
const frame = find("iframe");
const files = new WeakMap(); // by the section of each recording
let latest = null; // the page and CSV on show
let requests = 0;

async function post(path, body) {
  const limit = Number(find("main").dataset.maxBytes);
  if (body.size > limit) throw new Error(`over the limit of ${limit / 2 ** 20} MiB`);
  const response = await fetch(path, { method: "POST", body }).catch(() => {
    throw new Error("voxpath does not answer, or the file has moved. Start voxpath app again; this tab keeps your entries");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function addVisit() {
  const visit = clone("visit");
  if (find(".visit")) {
    find("legend", visit).textContent = "An earlier visit";
  } else {
    find("[type=date]", visit).value = new Date().toLocaleDateString("sv"); // today, as ISO 8601
    find("[data-do=removeVisit]", visit).remove();
  }
  find("#visits").append(visit);
  return visit;
}

async function addRecordings(visit, added) {
  find(".problem", visit).textContent = "";
  await Promise.all(added.map((file) => {
    const section = visit.appendChild(clone("recording"));
    find("h3", section).textContent = file.name;
    files.set(section, file);
    return listen(section);
  }));
  refresh();
}

async function listen(section) {
  const [heard, problem, channel] = [".heard", ".problem", "input"].map((each) => find(each, section));
  outdate("Listening…");
  heard.textContent = problem.textContent = "";
  try {
    const path = channel.value ? `/recording?channel=${encodeURIComponent(channel.value)}` : "/recording";
    heard.innerHTML = await (await post(path, files.get(section))).text();
  } catch (error) {
    problem.textContent = `Not used: ${error.message}. Remove it, and record again or choose another file.`;
  }
}

// Untouched segments are left to the server, so that the result is that of the command line.
function upload(section) {
  const rows = all("li", section).map((row) => ({ ...row.dataset, chosen: find("select", row).value }));
  const kept = rows.filter((row) => row.chosen !== "other");
  const corrected = rows.some((row) => row.chosen !== row.kind);
  const spans = corrected ? kept.map((row) => `${row.start}:${row.end}:${row.chosen}`) : [];
  const [file, channel] = [files.get(section), Number(find("input", section).value) || null];
  return kept.length ? [{ file, listed: { name: file.name, size: file.size, channel, spans } }] : [];
}

function request() {
  const fields = Object.fromEntries(new FormData(form));
  const visits = all(".visit")
    .map((visit) => ({ date: find("[type=date]", visit).value, uploads: all(".recording", visit).flatMap(upload) }))
    .filter((visit) => visit.uploads.length);
  if (!visits.length) return null;
  if (visits.some((visit) => !visit.date)) throw new Error("a visit has no date");
  const header = {
    heading: { patient: fields.patient, examiner: fields.examiner, notes: fields.notes },
    age: fields.age ? Number(fields.age) : null,
    sex: fields.sex || null,
    prevalence: fields.prevalence ? fields.prevalence / 100 : null,
    visits: visits.map(({ date, uploads }) => ({ date, recordings: uploads.map((each) => each.listed) })),
  };
  const audio = visits.flatMap((visit) => visit.uploads.map((each) => each.file));
  return new Blob([JSON.stringify(header), "\n", ...audio]);
}

// Until a new page arrives, the old one cannot be printed or saved.
function outdate(status) {
  find("#status").textContent = status;
  find("#problem").textContent = "";
  latest = null;
  return ++requests;
}

let pending;
function refresh() {
  pending = makePage();
}

async function makePage() {
  const number = outdate("Working…");
  let result = null, problem = "";
  try {
    const body = request();
    if (body) result = await (await post("/page", body)).json();
  } catch (error) {
    problem = `No page yet: ${error.message}. Correct that above, and it appears.`;
  }
  if (number !== requests) return;
  if (result) await new Promise((loaded) => Object.assign(frame, { onload: loaded, srcdoc: result.html }));
  if (number !== requests) return;
  latest = result;
  find("#problem").textContent = problem;
  find("#result").hidden = !result;
  find("#status").textContent = result ? "The page is ready." : problem ? "" : "Record, or add a file, and the page appears here.";
  fit();
}

function fit() {
  if (latest) frame.style.height = `${frame.contentDocument.documentElement.offsetHeight + 4}px`;
}

function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Leaving a field for one of these buttons starts a new page, which they wait for.
const withPage = (use) => async () => {
  await pending;
  if (latest) use(latest);
};

const actions = {
  addVisit: () => find("[type=date]", addVisit()).focus(),
  async record(button) {
    const visit = button.closest(".visit");
    try {
      const file = await record();
      if (file) addRecordings(visit, [file]);
    } catch (error) {
      find(".problem", visit).textContent = error.name === "NotAllowedError"
        ? "The microphone is blocked. Allow it beside the address bar and press Record again, or choose a file."
        : "No microphone could be used. Connect one, close other programs that use it and press Record again, or choose a file.";
    }
  },
  removeVisit(button) {
    button.closest(".visit").remove();
    find("[data-do=addVisit]").focus();
    refresh();
  },
  removeRecording(button) {
    find("[data-do=record]", button.closest(".visit")).focus();
    button.closest(".recording").remove();
    refresh();
  },
  play(button) {
    const { start, end } = button.closest("li").dataset;
    const audio = find("audio", button.closest(".recording"));
    all("audio").forEach((each) => each.pause());
    clearTimeout(audio.stopper);
    audio.currentTime = start;
    audio.play().then(() => (audio.stopper = setTimeout(() => audio.pause(), 1000 * (end - start))));
  },
  saveRecording(button) {
    const file = files.get(button.closest(".recording"));
    save(file, file.name);
  },
  print: withPage(() => frame.contentWindow.print()),
  savePage: withPage(({ html }) => save(new Blob([html], { type: "text/html" }), "voice-report.html")),
  saveCsv: withPage(({ csv }) => save(new Blob([csv], { type: "text/csv" }), "voice-measures.csv")),
};

document.addEventListener("click", ({ target }) => actions[target.dataset.do]?.(target));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", async ({ target }) => {
  const section = target.closest(".recording");
  if (target.type === "file") {
    const added = [...target.files];
    target.value = "";
    return addRecordings(target.closest(".visit"), added);
  }
  if (section && target.type === "number") await listen(section);
  if (section && target.matches("select")) {
    all(".strip span", section)[all("select", section).indexOf(target)].dataset.kind = target.value;
  }
  refresh();
});

// A drop anywhere counts, since the browser would otherwise open the file in place of the form.
const visitAt = (event) => event.target.closest?.(".visit") ?? find(".visit");
const highlight = (chosen) => all(".visit").forEach((visit) => visit.classList.toggle("over", visit === chosen));
document.addEventListener("dragleave", () => highlight(null));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  highlight(visitAt(event));
});
document.addEventListener("drop", (event) => {
  event.preventDefault();
  highlight(null);
  addRecordings(visitAt(event), [...event.dataTransfer.files]);
});
addEventListener("resize", fit);
addEventListener("beforeunload", (event) => find(".recording") && event.preventDefault());
addVisit();
