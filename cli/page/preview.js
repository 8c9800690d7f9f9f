// The preview: keeps the author's choices, asks the host what they come to, and shows that.

import { Diagram } from "./diagram.js";
import { fill, find, html, messageOf, prose } from "./dom.js";
import { showFindings, showInputs, showRun, spell } from "./panel.js";

/** @import { Choices, Host, HostEvent, Pick, Place, Position, View } from "./types.js" */

export class Preview {
  /** @type {Choices} */
  #choices = { scenario: null, inputs: {}, picks: [], folded: [] };
  /** Until someone chooses, the first scenario is shown. */
  #hasChosen = false;
  /** @type {View | undefined} The last one that had a picture. */
  #view;
  /** @type {number | null} */
  #step = null;
  #isLoading = false;
  #isStale = false;
  #host;
  #diagram = new Diagram(find("#diagram", HTMLElement), {
    onVertex: (vertex) => this.#clickVertex(vertex),
    onOpen: (vertex) => this.#fold(vertex),
    onLabel: (edge) => this.#clickLabel(edge),
  });

  /** @type {import("./panel.js").Actions} */
  #actions = {
    select: (step) => this.#select(step),
    advance: (by) => this.#advance(by),
    pick: (pick) => this.#pick(pick),
    unpick: ({ node, visit }) =>
      this.#change({ picks: this.#choices.picks.filter((it) => it.node !== node || it.visit !== visit) }),
    input: (field, value) => this.#change({ inputs: { ...this.#choices.inputs, [field]: value } }),
    reveal: (place) => {
      this.#point(place.file, place.start);
      this.#reveal(place);
    },
  };

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
    const scenario = find("#scenario", HTMLSelectElement);
    scenario.onchange = () => this.#choose(scenario.value || null);
    find("#reset", HTMLElement).onclick = () => this.#change({ inputs: {}, picks: [] });
    find("#save", HTMLElement).onclick = () => this.#askForName();
    addEventListener("keydown", (event) => this.#key(event));
    host.listen((event) => this.#hear(event));
  }

  /** @param {HostEvent} event */
  #hear(event) {
    if (event.type === "cursor") return this.#point(event.file, event.position);
    if (event.type === "changed") return this.#change({});
    this.#hasChosen = true;
    if (event.scenario !== this.#choices.scenario) this.#change({ scenario: event.scenario, inputs: {}, picks: [] });
  }

  /** @param {string | null} scenario */
  #choose(scenario) {
    this.#step = null;
    this.#hear({ type: "chosen", scenario });
    this.#host.choose?.(scenario);
  }

  /** @param {Partial<Choices>} change */
  #change(change) {
    this.#choices = { ...this.#choices, ...change };
    this.#isStale = true;
    if (!this.#isLoading) void this.#load();
  }

  /** One request at a time, so that quick typing builds no queue. */
  async #load() {
    this.#isLoading = true;
    while (this.#isStale) {
      this.#isStale = false;
      try {
        const view = await this.#host.view(this.#choices);
        const [first] = view.scenarios;
        if (first && !this.#hasChosen && !this.#isModified) this.#hear({ type: "chosen", scenario: first });
        else this.#show(view);
      } catch (error) {
        this.#notify(messageOf(error), true);
      }
    }
    this.#isLoading = false;
  }

  get #isModified() {
    return this.#choices.picks.length > 0 || Object.keys(this.#choices.inputs).length > 0;
  }

  /** @param {View} view */
  #show(view) {
    this.#notify(view.notice, !view.picture);
    showFindings(find("#findings", HTMLElement), view.findings, this.#actions);
    if (!view.picture && this.#view) return;
    this.#view = view;
    document.title = `${view.name} · starpath`;
    fill(find("#name", HTMLElement), view.name);
    const options = ["", ...view.scenarios].map((value) =>
      html("option", { value, selected: value === this.#choices.scenario }, value || "No scenario"),
    );
    fill(find("#scenario", HTMLElement), ...options);
    find("#reset", HTMLElement).hidden = !this.#isModified;
    find("#save", HTMLButtonElement).disabled = !view.run;
    showInputs(find("#inputs", HTMLElement), view.inputs, this.#actions);
    if (view.picture) this.#diagram.draw(view.picture.svg);
    this.#diagram.flag(view.findings);
    this.#showStep(this.#step !== null && view.run?.steps[this.#step] ? this.#step : null);
  }

  /**
   * @param {string | null} message
   * @param {boolean} isOutOfDate
   */
  #notify(message, isOutOfDate) {
    const notice = find("#notice", HTMLElement);
    const isKept = isOutOfDate && Boolean(this.#view?.picture);
    notice.hidden = !message;
    fill(notice, isKept && html("b", {}, "Showing the last good picture"), html("span", {}, ...prose(message ?? "")));
    document.body.classList.toggle("stale", isKept);
  }

  /** @param {number | null} step */
  #showStep(step) {
    const run = this.#view?.run ?? null;
    this.#step = step;
    fill(find("#place", HTMLElement));
    this.#diagram.trace(run?.steps ?? [], step ?? undefined);
    this.#diagram.highlight(this.#current?.vertex ?? null);
    showRun(find("#run", HTMLElement), run, step, this.#actions);
  }

  get #current() {
    return this.#view?.run?.steps[this.#step ?? -1];
  }

  /** @param {number | null} step */
  #select(step) {
    this.#showStep(step);
    document.querySelector(".step.open")?.scrollIntoView({ block: "nearest" });
    const vertex = this.#current?.vertex ?? null;
    if (vertex !== null) this.#diagram.bringIntoSight(vertex);
  }

  /** @param {number} by */
  #advance(by) {
    const count = this.#view?.run?.steps.length ?? 0;
    const step = (this.#step ?? (by > 0 ? -1 : count)) + by;
    this.#select(step >= 0 && step < count ? step : null);
  }

  /** @param {Pick} pick */
  #pick(pick) {
    const isSame = (/** @type {Pick} */ it) =>
      it.node === pick.node && it.visit === pick.visit && it.field === pick.field;
    this.#change({ picks: [...this.#choices.picks.filter((it) => !isSame(it)), pick] });
  }

  /** @param {number} vertex Each further click goes on to its next visit. */
  #clickVertex(vertex) {
    const visits = (this.#view?.run?.steps ?? []).flatMap((step, at) => (step.vertex === vertex ? [at] : []));
    this.#select(visits[(visits.indexOf(this.#step ?? -1) + 1) % visits.length] ?? null);
    this.#diagram.highlight(vertex);
    const place = this.#view?.picture?.vertices[vertex]?.place;
    if (place) this.#reveal(place);
  }

  /** @param {Place} place */
  #reveal(place) {
    fill(find("#place", HTMLElement), spell(place));
    this.#host.reveal(place);
  }

  /** @param {number} id Sends the run along this edge if a verdict can, and else goes to its rule. */
  #clickLabel(id) {
    const edge = this.#view?.picture?.edges[id];
    if (!edge) return;
    const steps = this.#current?.vertex === edge.from ? [this.#current] : (this.#view?.run?.steps ?? []);
    const dials = steps.flatMap((step) => (step.vertex === edge.from && !step.edges.includes(id) ? step.dials : []));
    const dial = dials.find((it) => (it.field ?? "") === edge.case?.[0]);
    if (dial && edge.case) this.#pick({ node: dial.node, visit: dial.visit, field: dial.field, value: edge.case[1] });
    else if (edge.places[0]) this.#actions.reveal(edge.places[0]);
  }

  /** @param {number} id */
  #fold(id) {
    const [vertex, { folded }] = [this.#view?.picture?.vertices[id], this.#choices];
    if (!vertex?.has_subgraph) return;
    const others = folded.filter((path) => path !== vertex.path);
    this.#change({ folded: others.length < folded.length ? others : [...folded, vertex.path] });
  }

  /**
   * Highlights the node or the rule at a place in the source.
   * @param {string} file
   * @param {Position} position
   */
  #point(file, position) {
    const { vertices = [], edges = [] } = this.#view?.picture ?? {};
    /** @param {Place | null} place */
    const holds = (place) => place?.file === file && !precedes(position, place.start) && !precedes(place.end, position);
    const edge = edges.findIndex((it) => it.places.some(holds));
    const vertex = edges[edge]?.from ?? vertices.findLastIndex((it) => holds(it.place));
    this.#diagram.highlight(vertex, edge);
    if (vertex >= 0) this.#diagram.bringIntoSight(vertex);
  }

  /** @param {KeyboardEvent} event */
  #key({ key, target, ctrlKey, metaKey, altKey }) {
    if (ctrlKey || metaKey || altKey || (target instanceof Element && target.closest("input, select, dialog"))) return;
    if (key === "j" || key === "k") this.#advance(key === "j" ? 1 : -1);
    if (key === "Escape") this.#select(null);
  }

  #askForName() {
    const dialog = find("#naming", HTMLDialogElement);
    const form = find("form", HTMLFormElement, dialog);
    find("#cancel", HTMLElement).onclick = () => dialog.close();
    form.reset();
    form.onsubmit = async (event) => {
      event.preventDefault();
      const name = find("input", HTMLInputElement, form).value.trim();
      try {
        await this.#host.save(this.#choices, name);
        dialog.close();
        this.#choose(name);
      } catch (error) {
        find("output", HTMLOutputElement, form).value = messageOf(error);
      }
    };
    dialog.showModal();
  }
}

/**
 * @param {Position} a
 * @param {Position} b
 */
function precedes(a, b) {
  return a.line < b.line || (a.line === b.line && a.column < b.column);
}
