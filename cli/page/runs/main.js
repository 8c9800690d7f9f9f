// The page of `starpath serve`. The address names the run that is shown: `#/runs/ID`.

import { fill, find } from "../dom.js";
import { search, showInbox } from "./inbox.js";
import { RunView, complain } from "./run.js";

const INBOX_MS = 1500;

/** @type {RunView | undefined} */
let view;
let isAway = false;

const selected = () => /^#\/runs\/(.+)/.exec(location.hash)?.[1];

function route() {
  const id = selected();
  view?.close();
  view = id ? new RunView(id) : undefined;
  for (const selector of ["aside", "#diagram", "#notice"]) find(selector, HTMLElement).hidden = true;
  fill(find("#name", HTMLElement), "Runs");
  fill(find("#controls", HTMLElement));
  void list();
}

async function list() {
  try {
    await showInbox(selected());
    if (isAway) complain();
    isAway = false;
  } catch (error) {
    isAway = true;
    complain(error);
  }
}

addEventListener("hashchange", route);
search.addEventListener("input", () => void list());
route();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, INBOX_MS));
  if (!document.hidden) await list();
}
