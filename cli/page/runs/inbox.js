// The list of runs, with those that wait for an answer first.

import { fill, find, html } from "../dom.js";
import { call, read } from "./api.js";

/** @import { Page } from "./types.js" */

export const search = find("#search", HTMLInputElement);
const [list, count] = [find("#inbox", HTMLOListElement), find("#count", HTMLElement)];
let shown = "";

/** @param {string | undefined} selected */
export async function showInbox(selected) {
  const wanted = search.value;
  /** @type {Page} */
  const { items, total } = await read(await call(`runs?waiting_first=true&search=${encodeURIComponent(wanted)}`));
  const rows = items.map((run) => row(run, run.run_id === selected));
  // Rows that are replaced under the pointer lose its click.
  const markup = rows.map((it) => it.outerHTML).join("");
  if (wanted === search.value && markup !== shown) fill(list, ...rows);
  shown = markup;
  count.textContent = total > items.length ? `${items.length} of ${total} runs` : total ? "" : "No runs";
}

/**
 * @param {Page["items"][number]} run
 * @param {boolean} isSelected
 */
function row(run, isSelected) {
  const started = new Date(run.started_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const link = html(
    "a",
    { id: `run-${run.run_id}`, href: `#/runs/${run.run_id}`, ariaCurrent: String(isSelected) },
    html("b", {}, run.graph),
    html("span", { className: `status ${run.phase}` }, run.phase),
    html("small", {}, run.pending?.prompt ?? run.error ?? started),
  );
  return html("li", {}, link);
}
