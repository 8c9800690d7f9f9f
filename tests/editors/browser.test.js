import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, previewIn, setUp } from "./support.js";

await test("starpath preview", async (context) => {
  const { project, page, serve, step } = await setUp(context);
  const file = join(project, "graph.yaml");
  const mended = readFileSync(file, "utf8").replace("darft", "draft");
  const preview = previewIn(page);
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  await page.goto(await serve("starpath", ["preview", "graph.yaml", "--no-open"]));

  await step("a finding sits on its node, and goes when the file is mended", async () => {
    await page.locator(".vertex", { hasText: "review" }).locator(".badge.error").waitFor();
    writeFileSync(file, mended);
    await page.locator(".badge.error").waitFor({ state: "detached" });
  });

  await step("a click on a label sends the run that way", async () => {
    await page.locator(".label .word").getByText("fail").click();
    await eventually(preview.path, ["triage", "draft", "review", "draft", "review", "send"]);
  });

  await step("keys step through the path, with the reason for each rule", async () => {
    for (const key of "jjj") await page.keyboard.press(key);
    await eventually(preview.selected, ["review"]);
    assert.deepEqual(await preview.marked(), ["triage", "draft", "review"]);
    assert.match(await page.locator(".open .rule.unmatched").innerText(), /verdict is 'fail', not 'pass'/);
    assert.match(await page.locator(".open dl").innerText(), /verdict\s+'question'\s*'fail'/);
    await page.keyboard.press("Escape");
  });

  await step("a click on a node tells where it is declared", async () => {
    await preview.node("review").click();
    await eventually(() => page.locator("#place").textContent(), "graph.yaml:5");
    await page.keyboard.press("Escape");
  });

  await step("the path is saved as a scenario", async () => {
    await preview.save("drafted twice");
    await eventually(() => page.locator("#scenario").inputValue(), "drafted twice");
    assert.equal((await preview.path()).length, 6);
  });

  await step("dragging pans, and keys zoom and fit", async () => {
    const box = () => preview.node("draft").boundingBox();
    const before = await box();
    assert.ok(before);
    await page.mouse.move(100, 200);
    await page.mouse.down();
    await page.mouse.move(150, 200, { steps: 2 });
    await page.mouse.up();
    assert.equal(Math.round(((await box())?.x ?? 0) - before.x), 50);
    await page.keyboard.press("+");
    assert.ok(((await box())?.width ?? 0) > before.width);
    await page.keyboard.press("0");
    assert.deepEqual(await box(), before);
  });

  await step("broken text keeps the last good picture", async () => {
    writeFileSync(file, `${mended}  [`);
    await page.getByText("Showing the last good picture").waitFor();
    assert.ok(await preview.node("review").isVisible());
  });

  await step("text from the file stays text", async () => {
    const markup = "<b>bold</b>";
    writeFileSync(file, `id: "${markup}"\n${mended.replaceAll("question", `"${markup}"`)}`);
    await eventually(() => page.locator("h1").textContent(), markup);
    await page.locator(".label .word").getByText(markup).waitFor();
    assert.equal(await page.locator("b", { hasText: "bold" }).count(), 0);
  });

  assert.deepEqual(errors, []);
});
