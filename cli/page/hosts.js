// The two ways in which the page reaches the engine.

/** @import { Host, HostEvent, ToExtension, ToWebview, View } from "./types.js" */

/**
 * Over HTTP, relative to the page's own address.
 * @returns {Host}
 */
export function serverHost() {
  /** @type {(path: string, body: unknown) => Promise<Response>} */
  const post = async (path, body) => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(path, request).catch(() =>
      Promise.reject(new Error("`starpath preview` has stopped")),
    );
    if (!response.ok) throw new Error(await response.text());
    return response;
  };
  /** @type {(text: string) => HostEvent} */
  const parse = JSON.parse;
  return {
    view: (choices) => /** @type {Promise<View>} */ (post("view", choices).then((response) => response.json())),
    save: async (choices, name) => void (await post("scenarios", { choices, name })),
    reveal: ({ file, start }) => void post("reveal", { file, ...start }),
    listen(listener) {
      const events = new EventSource("events");
      events.onmessage = (/** @type {MessageEvent<string>} */ { data }) => listener(parse(data));
      events.onerror = () => listener({ type: "changed" });
    },
  };
}

/**
 * Through the VS Code extension, to the language server.
 * @param {{ postMessage(message: ToExtension): void }} extension
 * @returns {Host}
 */
export function webviewHost(extension) {
  /** @type {Map<number, PromiseWithResolvers<unknown>>} */
  const pending = new Map();
  let lastId = 0;
  /** @param {ToExtension & { id: number }} request */
  const ask = (request) => {
    const reply = Promise.withResolvers();
    pending.set(request.id, reply);
    extension.postMessage(request);
    return reply.promise.finally(() => pending.delete(request.id));
  };
  return {
    view: (choices) => /** @type {Promise<View>} */ (ask({ type: "view", id: ++lastId, choices })),
    save: async (choices, name) => void (await ask({ type: "save", id: ++lastId, choices, name })),
    choose: (scenario) => extension.postMessage({ type: "choose", scenario }),
    reveal: (place) => extension.postMessage({ type: "reveal", place }),
    listen(listener) {
      addEventListener("message", (/** @type {MessageEvent<ToWebview>} */ { data }) => {
        if (data.type !== "reply") listener(data);
        else if (data.error === undefined) pending.get(data.id)?.resolve(data.result);
        else pending.get(data.id)?.reject(new Error(data.error));
      });
      extension.postMessage({ type: "ready" });
    },
  };
}
