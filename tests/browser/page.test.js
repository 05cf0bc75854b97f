// The HTML report in headless Chromium. WHYSTUCK and CHROMIUM name the programs, where they are not the debug build
// and the `chromium` on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const project = fileURLToPath(new URL("../..", import.meta.url));
const whystuck = process.env.WHYSTUCK ?? path.join(project, "target/debug/whystuck");
const sample = path.join(project, "sample-bundles/am-limit");
const onPath = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, "chromium"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(fs.existsSync) });
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "whystuck-"));

after(async () => {
  await browser.close();
  fs.rmSync(scratch, { recursive: true });
});

/**
 * Opens a bundle's report from a file. The test fails if the page loads anything, logs an error or opens a dialog.
 * @param {import("node:test").TestContext} t
 * @param {string} bundle
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
async function open(t, bundle, options = {}) {
  const file = path.join(scratch, "report.html");
  execFileSync(whystuck, ["analyze", bundle, "--format", "html", "--output", file]);
  const url = pathToFileURL(file).href;
  const page = await browser.newPage({ offline: true, ...options });
  /** @type {string[]} */
  const troubles = [];
  page.on("request", (request) => request.url() === url || troubles.push(request.url()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("console", (message) => troubles.push(message.text()));
  page.on("dialog", (dialog) => troubles.push(dialog.message()) && dialog.dismiss());
  t.after(async () => {
    await page.close();
    assert.deepEqual(troubles, []);
  });
  await page.goto(url);
  return page;
}

/**
 * A bundle of nodes whose use grows with their number, and of applications that all have one name.
 * @param {number} nodes
 * @param {number} applications
 * @param {string} name
 */
function cluster(nodes, applications, name) {
  const folder = fs.mkdtempSync(path.join(scratch, "bundle-"));
  const node = Array.from({ length: nodes }, (_, number) => ({
    id: `worker-${number}:8041`,
    nodeHostName: `worker-${number}`,
    state: "RUNNING",
    usedResource: { memory: 512 * number, vCores: 1 },
    availableResource: { memory: 512 * (nodes - number), vCores: 15 },
    totalResource: { memory: 512 * nodes, vCores: 16 },
  }));
  const app = Array.from({ length: applications }, (_, number) => ({
    id: `application_1790000000000_${1000 + number}`,
    name,
    user: name,
    queue: `root.${name}`,
    state: "ACCEPTED",
    startedTime: 1790000000000,
    elapsedTime: 3600000,
  }));
  fs.writeFileSync(path.join(folder, "nodes.json"), JSON.stringify({ nodes: { node } }));
  fs.writeFileSync(path.join(folder, "apps.json"), JSON.stringify({ apps: { app } }));
  return folder;
}

test("the verdict and the fix are on the first screen", async (t) => {
  const page = await open(t, sample, { viewport: { width: 1280, height: 720 } });
  assert.equal(await page.locator(".kind").textContent(), "limit");
  const fix = await page.locator("#top .fix").boundingBox();
  assert.ok(fix && fix.y + fix.height < 720);
  assert.match(await page.locator("#top .change").innerText(), /maximum-am-resource-percent/);
  for (const picture of ["#gates .binds", "#queues .track .used", "#nodes .map .free", "#applications .spans i"]) {
    assert.ok(await page.locator(picture).first().isVisible(), picture);
  }
});

test("evidence opens, and search is reached, by keyboard", async (t) => {
  const page = await open(t, sample);
  const exhibit = page.locator(".finding > .exhibit").first();
  assert.equal(await exhibit.locator(".hit").isVisible(), false);
  await exhibit.locator("summary").press("Enter");
  assert.ok(await exhibit.locator(".hit").isVisible());

  await page.keyboard.press("/");
  await page.keyboard.type("no such name");
  assert.equal(await page.getByRole("status").innerText(), "0 matches");
  assert.equal(await page.locator("tbody tr:visible").count(), 0);
});

test("the page follows the system's theme until it is switched", async (t) => {
  const page = await open(t, sample, { colorScheme: "dark" });
  const brightness = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
  assert.ok((await brightness()) < 50);
  await page.locator("#theme").press("Enter");
  assert.ok((await brightness()) > 200);
});

test("nothing spills off a phone's screen", async (t) => {
  const page = await open(t, sample, { viewport: { width: 390, height: 800 } });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});

test("every row shows without the script", async (t) => {
  const page = await open(t, cluster(100, 1, "export"), { javaScriptEnabled: false });
  assert.equal(await page.locator("#nodes tbody tr:visible", { hasText: "worker-" }).count(), 100);
});

test("2,000 nodes and 5,000 applications are paged, sorted by amount and searched", async (t) => {
  const page = await open(t, cluster(2000, 5000, "export"));
  assert.equal(await page.locator(".map > *").count(), 2000);
  assert.ok((await page.locator("tbody tr").count()) < 400);

  const card = page.locator("#nodes .card", { has: page.locator("td", { hasText: "worker-" }) });
  const used = card.getByRole("button", { name: /^used/ });
  await used.press("Enter");
  await used.press("Enter");
  assert.match(await card.locator("tbody tr").first().innerText(), /worker-1999:/);
  await card.locator(".more").click();
  assert.equal(await card.locator("tbody tr").count(), 525);

  await page.locator("#search").fill("WORKER-777:");
  assert.equal(await card.locator("tbody tr").count(), 1);
  assert.equal(await page.locator(".map > :not(.unmatched)").count(), 1);
});

test("markup in a name is shown as text", async (t) => {
  const name = `"><img src=x onerror=alert(1)></script><script>alert(2)</script>`;
  const page = await open(t, cluster(3, 3, name));
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 1]);
  assert.ok((await page.locator("#applications").innerText()).includes(name));
});
