// The side panel: findings, inputs, and the path with the reasons for each step.

import { fill, html, iconButton, prose } from "./dom.js";

/** @import { Finding, Pick, Place, Rule, Run, Setting, Step, View } from "./types.js" */

/**
 * @typedef {object} Actions
 * @property {(step: number | null) => void} select
 * @property {(by: number) => void} advance
 * @property {(pick: Pick) => void} pick
 * @property {(step: Step) => void} unpick
 * @property {(field: string, value: string) => void} input
 * @property {(place: Place) => void} reveal
 */

const MOST_FINDINGS = 200;
const MARKS = { won: "✓", acted: "✓", lost: "✕", unmatched: "·", untried: "·" };

/** @param {Place} place */
export function spell({ file, start }) {
  return `${file.split(/[/\\]/).pop()}:${start.line}`;
}

/**
 * @param {HTMLElement} root
 * @param {Finding[]} findings
 * @param {Actions} actions
 */
export function showFindings(root, findings, actions) {
  const worstFirst = ["error", "warning", "hint"].flatMap((level) => findings.filter((it) => it.severity === level));
  const items = worstFirst.slice(0, MOST_FINDINGS).map(({ severity, message, code, place }, at) => {
    const where = html("small", {}, `${code} · ${spell(place)}`);
    const properties = { id: `finding-${at}`, className: `finding ${severity}`, onclick: () => actions.reveal(place) };
    return html("button", properties, html("span", {}, ...prose(message)), where);
  });
  // It opens for the first error or warning, and is otherwise as the author left it.
  const isSerious = findings.some((finding) => finding.severity !== "hint");
  if (isSerious !== root.classList.contains("serious")) root.toggleAttribute("open", isSerious);
  root.classList.toggle("serious", isSerious);
  root.hidden = findings.length === 0;
  fill(root, heading("Findings", findings.length), ...items);
}

/**
 * @param {HTMLElement} root
 * @param {View["inputs"]} inputs
 * @param {Actions} actions
 */
export function showInputs(root, inputs, actions) {
  const rows = inputs.map((it) => dial(`input-${it.field}`, it.field, it, (value) => actions.input(it.field, value)));
  root.hidden = inputs.length === 0;
  fill(root, heading("Inputs", inputs.length), html("div", { className: "inputs" }, ...rows));
}

/**
 * @param {HTMLElement} root
 * @param {Run | null} run
 * @param {number | null} selected
 * @param {Actions} actions
 */
export function showRun(root, run, selected, actions) {
  if (!run) return fill(root);
  const { steps, status, error } = run;
  const header = html(
    "header",
    {},
    html("h2", {}, "Path", html("small", {}, steps.length === 1 ? "1 step" : `${steps.length} steps`)),
    html("span", { className: `status ${status}` }, status),
    iconButton("Previous step (k)", "M4 10l4-4 4 4", () => actions.advance(-1)),
    iconButton("Next step (j)", "M4 6l4 4 4-4", () => actions.advance(1)),
  );
  const list = html("ol");
  for (const [at, step] of steps.entries()) list.append(stepItem(step, at, at === selected, actions));
  fill(root, header, error && html("p", { className: "failure" }, ...prose(error)), list);
}

/**
 * @param {string} title
 * @param {number} count
 */
function heading(title, count) {
  return html("summary", { id: title }, html("h2", {}, title, html("small", {}, String(count))));
}

/**
 * @param {Step} step
 * @param {number} at
 * @param {boolean} isOpen
 * @param {Actions} actions
 */
function stepItem(step, at, isOpen, actions) {
  const head = html(
    "button",
    {
      id: `step-${at}`,
      className: "head",
      ariaExpanded: String(isOpen),
      onclick: () => actions.select(isOpen ? null : at),
    },
    html("i", {}, String(at)),
    html("b", {}, step.node),
    html("span", {}, exit(step)),
  );
  const dials = step.dials.map((it, index) => {
    const { node, visit, field } = it;
    return dial(`dial-${at}-${index}`, it.label, it, (value) => actions.pick({ node, visit, field, value }));
  });
  const className = `step ${step.transition}${isOpen ? " open" : ""}${step.depth ? " nested" : ""}`;
  return html("li", { className }, head, ...dials, isOpen && account(step, actions));
}

/** @param {Step} step */
function exit({ transition, to }) {
  const words = { halt: "ends the run", interrupt: "waits", cancel: "cancels the run", fail: "fails" };
  const ending = Object.entries(words).find(([name]) => name === transition);
  return ending?.[1] ?? (to.length ? `→ ${to.join(", ")}` : "");
}

/**
 * @param {Step} step
 * @param {Actions} actions
 */
function account(step, actions) {
  const { node, visit, transition, changes, rules, skipped } = step;
  const change = changes.flatMap(({ field, before, after }) => [
    html("dt", {}, field),
    html("dd", {}, before && before !== "''" && before !== after && html("del", {}, before), html("span", {}, after)),
  ]);
  const hasFailed = transition === "fail";
  const toggleFailure = () =>
    hasFailed ? actions.unpick(step) : actions.pick({ node, visit, field: "$error", value: "a simulated failure" });
  const fallsThrough = transition === "continue" && step.to.length > 0 && rules.length > 0;
  return html(
    "div",
    { className: "account" },
    hasFailed && step.note && html("p", { className: "failure" }, ...prose(step.note)),
    html("h3", {}, "State", step.is_assumed && html("small", { title: "This node has no fixture" }, "assumed")),
    changes.length ? html("dl", {}, ...change) : html("p", {}, "Nothing changes."),
    rules.length > 0 && html("h3", {}, "Rules"),
    ...rules.map((rule) => ruleItem(rule, actions)),
    fallsThrough &&
      !rules.some((it) => it.ruling === "won") &&
      html("p", {}, "No rule routes, so the run goes on in order."),
    skipped.length > 0 && html("h3", {}, "Skipped"),
    ...skipped.map((skip) => html("p", {}, ...prose(`\`${skip.node}\`: ${skip.reason}`))),
    step.can_fail &&
      html(
        "button",
        { id: "failure", className: "link", onclick: toggleFailure },
        hasFailed ? "Take the error away" : "Simulate an error",
      ),
  );
}

/**
 * @param {Rule} rule
 * @param {Actions} actions
 */
function ruleItem({ rule, ruling, reason, when, then, place }, actions) {
  return html(
    "button",
    { className: `rule ${ruling}`, title: rule, onclick: () => place && actions.reveal(place) },
    html("i", { role: "img", ariaLabel: ruling }, MARKS[ruling]),
    html("b", {}, [when, then].filter(Boolean).join(" → ") || rule),
    html("span", {}, ...prose(reason)),
  );
}

/**
 * A button for each known value, and a text box if there can be others.
 * @param {string} id
 * @param {string} label
 * @param {Setting} setting
 * @param {(value: string) => void} set
 */
function dial(id, label, { value, options, is_open }, set) {
  const buttons = options.map((option, at) =>
    html(
      "button",
      { id: `${id}-${at}`, ariaPressed: String(option === value), onclick: () => set(option) },
      option || '""',
    ),
  );
  const box = html("input", { id, value, ariaLabel: label, spellcheck: false, onchange: () => set(box.value) });
  return html(
    "div",
    { className: "dial", role: "group", ariaLabel: label },
    html("span", { title: label }, label),
    html("div", {}, buttons.length > 0 && html("div", { className: "options" }, ...buttons), is_open && box),
  );
}
