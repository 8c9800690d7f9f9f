import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually, previewIn, setUp } from "./support.js";

const REFUND = `id: refund
state: {customer: str, verdict: str, amount: int, receipt: str}
nodes:
  review: {kind: interrupt, prompt: "Refund {customer}?", choices: [refund, decline]}
  details:
    kind: interrupt
    prompt: How much?
    schema: {type: object, required: [amount], properties: {amount: {type: integer, maximum: 100}}}
  confirm: {kind: interrupt, prompt: Are you sure?}
  pay: {kind: template, template: "paid {amount}", out: receipt}
routes: {review: {refund: details, decline: done}}
`;
const CUSTOMER = "<img src=x onerror=alert(1)>";

await test("starpath serve", async (context) => {
  const { project, page, serve, step } = await setUp(context);
  const starpath = (/** @type {string[]} */ ...args) =>
    execFileSync("starpath", args, { cwd: project, encoding: "utf8", stdio: "pipe" }).trim();
  writeFileSync(join(project, "refund.yaml"), REFUND);
  const token = starpath("token", "create", "ops");
  const url = await serve("starpath", ["serve", "--graph", "refund.yaml", "--port", "0", "--behind-proxy"]);
  const server = ["--url", url, "--token", token];
  const start = () => starpath("run", "refund", "-i", `customer=${CUSTOMER}`, "--detach", ...server);
  const [preview, id] = [previewIn(page), start()];
  const press = (/** @type {string} */ name) => page.getByRole("button", { name, exact: true }).click();
  const status = () => page.locator("#steps .status").innerText();
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);

  await step("the runs are listed once a token is given", async () => {
    await page.locator("#login input").fill(token);
    await press("Sign in");
    await page.locator("#inbox a").click();
    await eventually(preview.selected, ["review"]);
    assert.equal(await page.locator("#question h2").innerText(), `Refund ${CUSTOMER}?`);
  });

  await step("a choice sends the run on, along its diagram", async () => {
    await press("refund");
    await eventually(preview.selected, ["details"]);
    assert.deepEqual(await preview.marked(), ["review"]);
  });

  await step("a form says what does not fit", async () => {
    await page.getByLabel("amount").fill("500");
    await press("Send");
    await page.getByRole("alert").getByText("greater than the maximum").waitFor();
    await page.getByLabel("amount").fill("50");
    await press("Send");
    await page.getByRole("button", { name: "Approve" }).waitFor();
  });

  await step("an answer from elsewhere takes the question away", async () => {
    starpath("respond", id, "--approve", ...server);
    await eventually(status, "done");
    assert.deepEqual(await preview.path(), ["review", "details", "confirm", "pay"]);
    assert.match(await page.locator("#state").innerText(), /paid 50/);
    assert.equal(await page.locator("#question form").count(), 0);
  });

  await step("a link leads to its run, which can be cancelled", async () => {
    await page.goto(`${url}/#/runs/${start()}`);
    await press("Cancel");
    await eventually(() => page.locator("#inbox .status").allInnerTexts(), ["cancelled", "done"]);
    assert.deepEqual(errors, []);
  });
});
