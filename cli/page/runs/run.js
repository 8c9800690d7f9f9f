// One run as it goes: its diagram, its question, its steps and its state.

import { Diagram } from "../diagram.js";
import { fill, find, html, messageOf, prose } from "../dom.js";
import { call, events, read } from "./api.js";
import { asText, questionForm } from "./form.js";

/** @import { Step, Transcript } from "./types.js" */

const RETRY_MS = 1000;
/** Of a longer run, only the last steps are listed. */
const LISTED = 200;
/** @type {Record<string, string[]>} */
const ACTIONS = {
  running: ["Pause", "Cancel"],
  waiting: ["Cancel"],
  interrupted: ["Resume", "Cancel"],
  failed: ["Resume"],
};

const part = (/** @type {string} */ selector) => find(selector, HTMLElement);
const diagram = new Diagram(part("#diagram"), {});

/** @param {unknown} [error] Without one, the last is taken away. */
export function complain(error) {
  part("#notice").hidden = !error;
  fill(part("#notice"), html("span", {}, ...prose(messageOf(error))));
}

export class RunView {
  #path;
  #closed = new AbortController();
  #speech = html("p", { className: "speech" });
  #refreshed = Promise.resolve();
  #isStale = false;
  #isOver = false;
  /** @type {string | null | undefined} The key of the question whose form is shown. */
  #asked = null;

  /** @param {string} id */
  constructor(id) {
    this.#path = `runs/${encodeURIComponent(id)}`;
    void this.#follow();
  }

  close() {
    this.#closed.abort();
  }

  async #follow() {
    let after = "";
    do {
      try {
        this.#refresh();
        for await (const event of events(`${this.#path}/events${after}`, this.#closed.signal)) {
          after = `?last_event_id=${event.id}`;
          if (event.token === undefined) this.#refresh();
          else this.#speech.append(event.token);
          if (event.type === "transition") fill(this.#speech);
        }
      } catch (error) {
        if (!this.#closed.signal.aborted) complain(error);
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } while (!this.#closed.signal.aborted && !this.#isOver);
  }

  /** However many events come while one refresh is under way, one more follows it. */
  #refresh() {
    if (this.#isStale) return;
    this.#isStale = true;
    this.#refreshed = this.#refreshed.then(async () => {
      this.#isStale = false;
      const options = { signal: this.#closed.signal };
      try {
        /** @type {Transcript} */
        const transcript = await read(await call(`${this.#path}/transcript`, options));
        this.#show(transcript);
        this.#draw(await (await call(`${this.#path}/diagram`, options)).text(), transcript);
        complain();
      } catch (error) {
        if (!options.signal.aborted) complain(error);
      }
    });
  }

  /** @param {Transcript} transcript */
  #show({ run, steps, state }) {
    const { status, pending, usage } = run;
    this.#isOver = ["done", "failed", "cancelled"].includes(status);
    part("aside").hidden = false;
    fill(part("#name"), run.graph, html("small", {}, run.run_id));
    const button = (/** @type {string} */ label) =>
      html("button", { id: label, onclick: () => this.#act(label.toLowerCase()).catch(complain) }, label);
    fill(part("#controls"), ...(ACTIONS[status] ?? []).map(button));
    // What is typed must outlast a refresh.
    if (this.#asked !== pending?.key) {
      this.#asked = pending?.key;
      const form =
        pending &&
        questionForm(pending, run.deadline, (reply) => this.#act("respond", { reply, question: pending.key }));
      fill(part("#question"), form);
    }
    const cost = usage.tokens > 0 && html("small", {}, `${usage.tokens} tokens, $${usage.cost_usd.toFixed(4)}`);
    fill(
      part("#steps"),
      html("header", {}, html("h2", {}, "Path", cost), html("span", { className: `status ${status}` }, status)),
      run.error && html("p", { className: "failure" }, ...prose(run.error)),
      html("ol", {}, ...[...steps.entries()].slice(-LISTED).map(stepRow)),
      this.#speech,
    );
    const fields = Object.entries(state).flatMap(([name, it]) => [html("dt", {}, name), html("dd", {}, asText(it))]);
    fill(part("#state"), ...fields);
  }

  /**
   * @param {string} picture
   * @param {Transcript} transcript
   */
  #draw(picture, { run, steps }) {
    part("#diagram").hidden = false;
    diagram.draw(picture);
    const node = run.pending?.node ?? (run.status === "running" ? steps.at(-1)?.to?.[0] : undefined);
    const titles = [...part("#diagram").querySelectorAll(".vertex > title")];
    const vertex = titles.find((title) => title.textContent === node)?.parentElement?.dataset.vertex;
    diagram.highlight(vertex ? Number(vertex) : null);
    if (vertex) diagram.bringIntoSight(Number(vertex));
  }

  /**
   * @param {string} action
   * @param {object} [body]
   */
  async #act(action, body = {}) {
    await call(`${this.#path}/${action}`, { method: "POST", body: JSON.stringify(body) });
    if (!this.#isOver) return this.#refresh();
    this.#isOver = false;
    void this.#follow();
  }
}

/** @param {[number, Step]} entry */
function stepRow([number, { node, depth, transition = "continue", to }]) {
  const exit = to ? `→ ${to.join(", ")}` : transition === "continue" ? "" : transition;
  const head = html(
    "div",
    { className: "head" },
    html("i", {}, String(number + 1)),
    html("b", {}, node),
    html("span", {}, exit),
  );
  return html("li", { className: `step ${transition}${depth ? " nested" : ""}` }, head);
}
