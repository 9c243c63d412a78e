// The main path through a page, in Firefox: the one that $FIREFOX names, or else `firefox-esr`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const sample = `${process.env.LCG_SOURCE_DIR}/test/samples/version-2-timeline.callgrind`;
execFileSync(`${process.env.LCG_BUILD_DIR}/lua-callgrind`, ["convert", "-q", "-o", "page.html", sample]);

const find = ["-c", 'command -v "${FIREFOX:-firefox-esr}"'];
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: execFileSync("sh", find, { encoding: "utf8" }).trim(),
  defaultViewport: { width: 1280, height: 900 },
  timeout: 120000,
});
try {
  const page = await browser.newPage();
  page.on("pageerror", (error) => console.error(error));
  await page.goto(pathToFileURL("page.html").href);
  const expect = async (selector, text) => {
    assert.equal(await page.$eval(selector, (part) => part.textContent), text);
  };
  const click = async (selector, share, down, count = 1) => {
    const { x, y, width } = await (await page.$(selector)).boundingBox();
    await page.mouse.click(Math.round(x + width * share), Math.round(y + down), { count });
  };
  await expect("#total", "100 samples");
  await click("#strip", 0.5, 20);
  await expect("#range", "Frame 5: 45.0 ms");
  await expect("#function-name", "load");
  await click("#flame", 0.1, 70, 2);
  await expect("#selection", "io.read");
  await page.keyboard.press("Escape");
  await page.click("#usual");
  await expect("#total", "5.00 ms → 45.0 ms per frame +800.0%");
  await page.click("#in-time");
  await click("#chart", 0.02, 90);
  await expect("#function-name", "physics");
  await page.type("#search", "io.read");
  await expect("#matches", "1 function, 22.2% of the total");
} finally {
  await browser.close();
}
