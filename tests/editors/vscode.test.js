import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { eventually, previewIn, setUp } from "./support.js";

const EXTENSION = join(import.meta.dirname, "../../editors/vscode/starpath.vsix");
const SETTINGS = {
  "chat.disableAIFeatures": true,
  // What comes up by itself would take the keys and clicks that are meant for the text.
  "editor.hover.enabled": "off",
  "editor.lightbulb.enabled": "off",
  "[yaml]": { "editor.quickSuggestions": { other: "off", strings: "off" } },
  "editor.scrollBeyondLastLine": false,
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.editor.enablePreview": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

await test("VS Code", async (context) => {
  const { scratch, project, page, serve, step } = await setUp(context);
  // Without VSCODE_CLI it takes PATH from a login shell.
  const env = {
    ...process.env,
    VSCODE_CLI: "1",
    EXTENSIONS_GALLERY: "{}",
    XDG_CONFIG_HOME: scratch,
    XDG_DATA_HOME: scratch,
  };
  const folders = ["--user-data-dir", join(scratch, "data"), "--extensions-dir", join(scratch, "extensions")];
  mkdirSync(join(scratch, "data/User"), { recursive: true });
  writeFileSync(join(scratch, "data/User/settings.json"), JSON.stringify(SETTINGS));
  execFileSync("code-server", [...folders, "--install-extension", EXTENSION], { env, stdio: "pipe" });
  const off = ["telemetry", "update-check", "proxy"].map((it) => `--disable-${it}`);
  const address = await serve("code-server", [...folders, ...off, "--bind-addr=127.0.0.1:0", "--auth=none"], env);

  const { keyboard } = page;
  const editor = page.locator('.monaco-editor[data-uri$="/graph.yaml"]').first();
  const webview = page.frameLocator("iframe.webview.ready").first().frameLocator("#active-frame");
  const preview = previewIn(webview);
  const squiggle = editor.locator(".squiggly-error").first();
  const problems = page.locator('[id="status.problems"]');
  const lastLine = editor.locator(".view-line", { hasText: "fail:" });
  const target = async () => /fail:\s(\w*)/.exec(await lastLine.innerText())?.[1];

  /** Types into the quick input, and takes the entry with this text. */
  const pick = async (/** @type {string} */ typed, entry = typed) => {
    await page.locator(".quick-input-box input").fill(typed);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: entry }).first().click();
  };
  const command = async (/** @type {string} */ title) => {
    await page.locator(".part.statusbar").click({ position: { x: 700, y: 10 } });
    await keyboard.press("F1");
    await pick(`>${title}`, title);
  };
  const open = async (/** @type {string} */ name, /** @type {string} */ text) => {
    await keyboard.press("Control+p");
    await pick(name);
    await page.locator(".view-line", { hasText: text }).waitFor();
  };
  // A click only gives the focus, since a code lens that appears moves the lines under it.
  const endOfLastLine = async () => {
    await lastLine.click({ position: { x: 5, y: 5 } });
    for (const key of ["Control+End", "ArrowUp", "End"]) await keyboard.press(key);
  };

  writeFileSync(join(project, "app.py"), "class State(BaseModel):\n    topic: str = ''\n");
  const node = "{id: a, kind: template, config: {template: '{topic}', out: reply}}";
  writeFileSync(join(project, "classy.yaml"), `{ir_version: 1.0.0, id: g, state_class: app:State, nodes: [${node}]}`);

  // The workspace is not trusted until the graph is run, so this setting must count for nothing until then.
  const settings = join(project, ".vscode/settings.json");
  mkdirSync(dirname(settings));
  writeFileSync(settings, '{"starpath.path": "./absent"}');

  await step("opens a graph in an untrusted workspace and sees a squiggle", async () => {
    const file = `vscode-remote://${new URL(address).host}${project}/graph.yaml`;
    const query = new URLSearchParams({ folder: project, payload: JSON.stringify([["openFile", file]]) });
    await page.goto(`${address}?${query.toString()}`);
    await squiggle.waitFor({ state: "attached" });
    await page.locator(".part.statusbar").getByText("Restricted Mode").waitFor();
  });

  await step("applies its fix", async () => {
    // While VS Code is still starting, it can drop the request for the menu.
    const openMenu = async () => {
      await keyboard.press("Escape");
      await endOfLastLine();
      await keyboard.press("Control+.");
      await page.locator(".action-widget", { hasText: "Change to `draft`" }).waitFor({ timeout: 5000 });
    };
    await eventually(openMenu, undefined);
    await keyboard.press("Enter");
    await eventually(target, "draft");
    await squiggle.waitFor({ state: "detached" });
  });

  await step("completes a target", async () => {
    await endOfLastLine();
    for (let left = 3; left > 0; left--) await keyboard.press("Backspace");
    await keyboard.press("Control+Space");
    await page.locator(".suggest-widget .monaco-list-row.focused", { hasText: "draft" }).waitFor();
    await keyboard.press("Enter");
    await eventually(target, "draft");
  });

  await step("renames a node", async () => {
    await keyboard.press("F2");
    await page.locator(".rename-box input").fill("write");
    await keyboard.press("Enter");
    await eventually(target, "write");
  });

  await step("opens the preview from its button", async () => {
    await page.locator(".editor-actions").getByRole("button", { name: "Open Preview" }).click();
    await eventually(preview.marked, ["triage", "write", "review", "send"]);
  });

  await step("flips a verdict and sees the path change", async () => {
    await preview.flip("spam");
    await eventually(preview.path, ["triage"]);
    await eventually(preview.marked, ["triage"]);
  });

  await step("goes from a node to its source, and back", async () => {
    await editor.locator(".view-line", { hasText: "kind: template" }).click({ position: { x: 30, y: 5 } });
    await eventually(preview.selected, ["send"]);
    await preview.node("write").click();
    await editor.locator(".active-line-number", { hasText: "4" }).waitFor();
  });

  await step("redraws unsaved text", async () => {
    await endOfLastLine();
    await keyboard.type("r");
    await preview.node("writer").waitFor();
    await keyboard.press("Backspace");
    await preview.node("writer").waitFor({ state: "detached" });
  });

  await step("saves the path as a scenario, and runs it in the Test Explorer", async () => {
    await preview.save("spam is dropped");
    await eventually(() => readFileSync(join(project, "graph.test.yaml"), "utf8").includes("verdict: spam"), true);
    await editor.locator(".codelens-decoration", { hasText: "spam is dropped" }).waitFor();
    await command("starpath: Run Scenarios");
    await page.getByRole("treeitem", { name: /graph.test.yaml \(Passed\)/ }).waitFor();
  });

  await step("shows the compiled IR beside it", async () => {
    await command("starpath: Show Compiled IR");
    await page.locator(".view-line", { hasText: "ir_version" }).waitFor();
  });

  await step("offers no run until the workspace is trusted, and then says that its program is missing", async () => {
    await endOfLastLine();
    await page.locator('.editor-actions [aria-label^="Run in Terminal"][aria-disabled="true"]').waitFor();
    await command("Workspaces: Manage Workspace Trust");
    await page
      .getByRole("button", { name: /^Trust/ })
      .first()
      .click();
    await page.locator(".notification-toast", { hasText: /Cannot start .*absent/ }).waitFor();
    await page.locator(".monaco-modal-editor-block .codicon-close").first().click();
    const lens = editor.locator(".codelens-decoration", { hasText: "Simulate" });
    await lens.waitFor({ state: "detached" });
    writeFileSync(settings, "{}");
    await lens.waitFor();
  });

  await step("runs a graph in a terminal", async () => {
    await endOfLastLine();
    await open("hello.yaml", "greet:");
    await command("starpath: Run in Terminal");
    await eventually(() => existsSync(join(project, ".stargraph/run.sqlite")), true);
  });

  await step("debugs a scenario, and steps back", async () => {
    const shows = (/** @type {string} */ value) =>
      page.locator(".debug-variables .monaco-list-row", { hasText: new RegExp(`greeting\\s*=\\s*${value}`) }).waitFor();
    await page.locator(".view-line", { hasText: "greet:" }).click();
    await keyboard.press("F9");
    await keyboard.press("F5");
    await page.locator(".debug-call-stack-title, .debug-pane", { hasText: "Paused on breakpoint" }).first().waitFor();
    await shows("''");
    await keyboard.press("F10");
    await shows("'Hello from the graph'");
    await page.locator(".debug-toolbar").getByRole("button", { name: "Step Back" }).click();
    await shows("''");
    await keyboard.press("F5");
    await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  });

  await step("follows the unsaved text of a state class", async () => {
    const errors = async () => /Errors: (\d+)/.exec(String(await problems.getAttribute("aria-label")))?.[1];
    await open("classy.yaml", "state_class");
    await eventually(errors, "1");
    await open("app.py", "BaseModel");
    await keyboard.press("Control+End");
    await keyboard.insertText("    reply: str");
    await eventually(errors, undefined);
  });

  await step("starts a new graph", async () => {
    await command("starpath: New Graph");
    await pick("triage-router");
    await page.locator(".quick-input-message", { hasText: "Its name" }).waitFor();
    await keyboard.press("Enter");
    await eventually(() => existsSync(join(project, "triage-router/graph.yaml")), true);
  });
});
