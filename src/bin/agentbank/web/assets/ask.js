// Builds a query from the form, and keeps its cost and expected error in view.

import { attempt, call, el, notice, sentence, stopped } from "./common.js";
import { results } from "./results.js";

const form = document.querySelector("#ask");
const [own, protocol, estimate, send] = ["own", "protocol", "estimate", "send"].map((id) => document.getElementById(id));
const field = (name) => form.elements.namedItem(name);
const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function offer(fieldset, wanted) {
  fieldset.hidden = fieldset.disabled = !wanted;
}

function addQuestion() {
  document.querySelector("#questions").append(document.querySelector("#question").content.cloneNode(true));
}

function ownTask() {
  const questions = [...own.querySelectorAll(".question")]
    .map((box) => Object.fromEntries([...box.querySelectorAll("[name]")].map((it) => [it.name, it])))
    .filter(({ text, options }) => text.value.trim() || options.value.trim())
    .map(({ text, options, ordered }, at) => ({ id: `q${at + 1}`, text: text.value.trim(), options: lines(options.value), ordered: ordered.checked }));
  const levels = lines(field("wordings").value).map((text, at) => ({ name: at < 26 ? String.fromCharCode(97 + at) : `${at + 1}`, text }));
  return { name: "own-questions", title: field("title").value, questions, factors: levels.length ? [{ id: "wording", levels }] : [] };
}

function query() {
  const task = field("task").value ? undefined : ownTask();
  const [kind, model] = field("agents").value.split("/");
  const filters = [...form.querySelectorAll("[data-where]")].filter(({ value }) => value);
  return {
    task: task?.name ?? field("task").value,
    own: task,
    by: field("by").value || undefined,
    where: Object.fromEntries(filters.map(({ dataset, value }) => [dataset.where, value])),
    kind: kind || undefined,
    model,
    rho: field("rho").value ? Number(field("rho").value) : undefined,
    method: field("method").value,
    fresh: field("fresh").checked,
  };
}

function described({ decision, cost, privacy, budget, stored, expected }) {
  const facts = [
    ["Cost", stored ? "Nothing: this result is already stored" : `ρ ${cost}, of the ${Math.min(budget.quota_left ?? Infinity, budget.bank_left)} that you have left`],
    privacy && ["Noise", `About ${privacy.sigma.toFixed(1)} people on each count`],
    privacy && ["Expected error", expected
      ? `±${(expected.margin * 100).toFixed(0)} points on a share near a half, with about ${expected.people_per_table} people in a table`
      : "Unknown, until a steward declares the bank's size"],
  ].filter(Boolean);
  return [
    el("dl", { class: "stacked" }, facts.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)])),
    expected?.likely_suppressed && notice("warn", "Groups this small would be suppressed, and still paid for. Use fewer groups or filters."),
    decision.verdict === "review" && notice("", "Stewards must approve this first. Nothing is spent until you run it."),
    decision.verdict === "refuse" && notice("bad", sentence(decision.reason)),
  ].filter(Boolean);
}

let [latest, timer] = [0, 0];

async function price() {
  const [turn, asked] = [++latest, query()];
  if (asked.own?.questions.every(({ options }) => options.length < 2)) {
    return estimate.replaceChildren(el("p", { class: "quiet" }, "Write a question with at least two answers, and its cost appears here."));
  }
  try {
    const dryRun = await call("POST /dry-runs", asked);
    if (turn !== latest) return;
    const needsReview = dryRun.decision.verdict === "review";
    // A rejected or expired request is sent anew with another protocol.
    offer(protocol, needsReview || Boolean(dryRun.request && dryRun.decision.verdict === "refuse"));
    send.textContent = protocol.hidden ? "Run the query" : "Send for review";
    estimate.replaceChildren(...described(dryRun));
  } catch (stop) {
    if (turn === latest) estimate.replaceChildren(stopped(stop));
  }
}

form.oninput = ({ target }) => {
  if (protocol.contains(target)) return;
  offer(own, !field("task").value);
  clearTimeout(timer);
  timer = setTimeout(price, 500);
};

form.onsubmit = (event) => {
  event.preventDefault();
  const [asked, outcome] = [query(), form.querySelector(".outcome")];
  if (!protocol.hidden) asked.protocol = Object.fromEntries([...protocol.elements].map(({ name, value }) => [name, value]));
  attempt(send, outcome, async () => results.job(await call("POST /queries", asked), outcome));
};

document.querySelector("#another").onclick = () => {
  addQuestion();
  own.querySelector(".question:last-child textarea").focus();
};

addQuestion();
offer(own, !field("task").value);
price();
