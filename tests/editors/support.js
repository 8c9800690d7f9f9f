// A scratch project, a browser that reaches only this machine, and servers that end with their test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */

const PATIENCE = 60_000;

/** @param {TestContext} test */
export async function setUp(test) {
  const scratch = mkdtempSync(join(tmpdir(), "starpath-"));
  const project = join(scratch, "project");
  cpSync(join(import.meta.dirname, "project"), project, { recursive: true });
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
  page.setDefaultTimeout(PATIENCE);
  /** @type {(() => Promise<unknown>)[]} */
  const stops = [() => browser.close()];
  test.after(async () => {
    for (const stop of stops) await stop();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  });

  /**
   * Starts a server in a process group of its own, and gives the address that it prints.
   * @param {string} program
   * @param {string[]} args
   */
  async function serve(program, args, env = process.env) {
    const child = spawn(program, args, { cwd: project, env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const ended = once(child, "exit");
    stops.push(
      async () => child.exitCode === null && child.pid && process.kill(-child.pid, "SIGKILL") && (await ended),
    );
    for await (const line of createInterface(child.stdout)) {
      const address = /http:\/\/127\.0\.0\.1:\d+\/?/.exec(line);
      if (!address) continue;
      child.stdout.resume();
      return address[0];
    }
    throw new Error(`${program} ended before it listened`);
  }

  /**
   * A step builds on those before it, so the first failure ends the test.
   * @param {string} name
   * @param {() => Promise<void>} action
   */
  async function step(name, action) {
    let hasPassed = false;
    await test.test(name, async () => {
      await action();
      hasPassed = true;
    });
    if (hasPassed) return;
    const path = join(tmpdir(), "starpath-failure.png");
    await page.screenshot({ path });
    assert.fail(`"${name}" failed; the screen is in ${path}`);
  }

  return { scratch, project, page, serve, step };
}

/**
 * Waits until `read` gives `expected`.
 * @template Value
 * @param {() => Value | Promise<Value>} read
 * @param {Value} expected
 */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + PATIENCE; ; await setTimeout(100)) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/**
 * The parts of the preview page, in a tab or in a webview.
 * @param {Pick<import("playwright-core").Page, "locator">} root
 */
export function previewIn(root) {
  return {
    path: () => root.locator(".step .head b").allTextContents(),
    marked: () => root.locator(".vertex.taken .name").allTextContents(),
    selected: () => root.locator(".vertex.selected .name").allTextContents(),
    node: (/** @type {string} */ name) => root.locator(".vertex .name").getByText(name, { exact: true }),
    flip: (/** @type {string} */ verdict) => root.locator(".step .options").getByText(verdict).first().click(),
    async save(/** @type {string} */ name) {
      await root.locator("#save").click();
      await root.locator("#naming input").fill(name);
      await root.locator("#naming .primary").click();
    },
  };
}
