// The form for a run's question. The server reads what is typed as the question's types, and checks it.

import { fill, html, messageOf, prose } from "../dom.js";

/** @import { Pending, Reply, Schema } from "./types.js" */

/**
 * @param {Pending} pending
 * @param {string | null} deadline
 * @param {(reply: Reply) => Promise<unknown>} send
 */
export function questionForm(pending, deadline, send) {
  const complaint = html("output", { role: "alert" });
  const { schema, choices } = pending;
  const fields = Object.entries(schema.properties ?? {}).map(([name, part]) => field(name, part, schema));
  const whole = fields.length || choices || pending.form === "yes_or_no" ? undefined : field("answer", schema);
  const controls = html("fieldset");

  /** @param {Reply} reply */
  async function answer(reply) {
    controls.disabled = true;
    await send(reply).catch((/** @type {unknown} */ error) => {
      fill(complaint, ...prose(messageOf(error)));
      controls.disabled = false;
    });
  }

  /** @type {(label: string, reply: Reply, className?: string) => HTMLElement} */
  const button = (label, reply, className = "") =>
    html("button", { type: "button", className, onclick: () => answer(reply) }, label);
  const reject = button("Reject", "reject");
  const accept = fields.length || whole ? html("button", { className: "primary" }, "Send") : undefined;
  const buttons = choices?.map((text) => button(text, { text }, "primary")) ?? [
    accept ?? button("Approve", "approve", "primary"),
    reject,
  ];
  fill(controls, ...fields.map((it) => it.label), whole?.label, complaint, html("footer", {}, ...buttons));

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    const given = fields.filter(({ input }) => input.value !== "");
    const typed = Object.fromEntries(given.map(({ input }) => [input.name, input.value]));
    void answer(whole ? { text: whole.input.value } : { fields: typed });
  }

  const until = deadline ? ` until ${new Date(deadline).toLocaleString()}` : "";
  return html(
    "form",
    { onsubmit },
    html("small", {}, `${pending.node} waits${until}`),
    html("h2", {}, pending.prompt),
    pending.payload !== undefined && html("pre", {}, JSON.stringify(pending.payload, null, 2)),
    controls,
  );
}

/** @param {unknown} value */
export function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/**
 * @param {string} name
 * @param {Schema} schema
 * @param {Schema} [form] The schema that it is a part of.
 */
function field(name, schema, form) {
  const input = control(schema);
  input.name = name;
  input.value = asText(schema.default ?? "");
  input.required = form?.required?.includes(name) ?? false;
  input.disabled = schema.readOnly ?? false;
  return { input, label: html("label", {}, name, input, schema.description && html("small", {}, schema.description)) };
}

/** @param {Schema} schema */
function control(schema) {
  const options = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  if (options) return html("select", {}, ...["", ...options].map((it) => html("option", {}, asText(it))));
  if (schema.format === "password" || schema.writeOnly) return html("input", { type: "password", autocomplete: "off" });
  if (schema.type === "integer" || schema.type === "number") return html("input", { type: "number", step: "any" });
  return html("textarea");
}
