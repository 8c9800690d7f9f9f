// Calls the server, and asks for a token when it wants one.

import { find } from "../dom.js";

/** @import { RunEvent } from "./types.js" */

const TOKEN = "starpath token";
const dialog = find("#login", HTMLDialogElement);

/**
 * @param {string} path After `/v1/`.
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
export async function call(path, options) {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(`v1/${path}`, {
    ...options,
    headers: token ? { authorization: `Bearer ${token}` } : {},
  });
  if (response.status === 401) {
    if (token === sessionStorage.getItem(TOKEN)) await signIn();
    return call(path, options);
  }
  if (response.ok) return response;
  /** @type {{ detail: string }} */
  const { detail } = await read(response);
  throw new Error(detail);
}

/**
 * @template Shape
 * @param {Response} response
 * @returns {Promise<Shape>}
 */
export function read(response) {
  return /** @type {Promise<Shape>} */ (response.json());
}

/**
 * An `EventSource` could not send the token.
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<RunEvent>}
 */
export async function* events(path, signal) {
  const reader = (await call(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}

async function signIn() {
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  sessionStorage.setItem(TOKEN, find("input", HTMLInputElement, dialog).value.trim());
}
