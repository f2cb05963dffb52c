"use strict";
const PAGE = 30;
const FILTERS = ["arm", "round", "outcome"];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
let matches = [];

// Strings are appended as text nodes, so nothing in a message is ever markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function detail(trial) {
  const facts = [
    ["target", trial.target],
    ["candidates", trial.candidates.join("\n")],
    ["message", trial.message || "(empty)"],
    ["glosses", trial.glosses.join("\n")],
    ["answer", trial.answer],
  ].filter(([, value]) => value);
  const prompts = trial.calls.map((call) =>
    element("details", "", element("summary", "", `Exact prompt: ${call.role}`),
      ...call.turns.map((number) => element("pre", "", data.texts[number]))));
  return [element("dl", "", ...facts.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)])), ...prompts];
}

function row(trial) {
  const made = element("details", "", element("summary", "",
    element("span", "where", `${trial.arm} · pair ${trial.pair} · ${trial.round} · ${trial.trial}`),
    element("span", trial.outcome === "correct" ? "correct" : "failed", trial.outcome),
    element("code", "", trial.message.slice(0, 200))));
  made.addEventListener("toggle", () => made.append(...detail(trial)), { once: true });
  return made;
}

function showMore() {
  const shown = byId("trials").childElementCount;
  byId("trials").append(...matches.slice(shown, shown + PAGE).map(row));
  byId("more").hidden = shown + PAGE >= matches.length;
}

function filter() {
  const wanted = byId("search").value.toLowerCase();
  matches = data.trials.filter((trial) =>
    FILTERS.every((name) => [trial[name], ""].includes(byId(name).value))
    && `${trial.message}\n${trial.target}\n${trial.answer}`.toLowerCase().includes(wanted));
  const count = (number) => number.toLocaleString("en");
  byId("count").textContent = `${count(matches.length)} of ${count(data.trials.length)} trials.`
    + (data.total > data.trials.length ? ` This page shows a random sample of the run's ${count(data.total)}; trials.jsonl has them all.` : "")
    + (data.cut ? " Some prompts are left out for size; calls.jsonl has them all." : "");
  byId("trials").replaceChildren();
  showMore();
}

for (const name of FILTERS) {
  byId(name).append(...[...new Set(data.trials.map((trial) => trial[name]))].map((value) => new Option(value, value)));
}
byId("filters").addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
filter();
