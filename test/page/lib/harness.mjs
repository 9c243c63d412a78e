// Test cases that each get a new tab, and fail on any console message, page error or request.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { launch, settle } from "./browser.mjs";

const FRAME_HEIGHT = 20;
const browser = await launch();
const context = await browser.newContext({ offline: true });
context.setDefaultTimeout(20000);

export function command(...words) {
  execFileSync(`${process.env.LCG_BUILD_DIR}/lua-callgrind`, words, { stdio: "pipe" });
}

// What a reader sees of a page, and can do to it.
class View {
  constructor(page) {
    this.page = page;
  }

  async text(selector) {
    await settle(this.page);
    assert(await this.page.isVisible(selector), `${selector} is hidden`);
    return (await this.page.textContent(selector)).trim();
  }

  // A string for each row, with "|" between its cells.
  async rows(list, which = "") {
    await settle(this.page);
    return this.page.$$eval(`#${list} .rows .row${which}`, (rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.textContent.trim()).join("|")),
    );
  }

  async selectedRow(list) {
    return (await this.rows(list, "[aria-selected=true]")).join("\n");
  }

  async names() {
    await settle(this.page);
    return this.page.locator("#functions .function").allTextContents();
  }

  // A place in the flame graph is a depth, where "all" is 0, and a percentage of the width.
  async point(depth, percent) {
    const { x, y, width } = await this.page.locator("#flame").boundingBox();
    return [x + (width * percent) / 100, y + (depth + 0.5) * FRAME_HEIGHT];
  }

  async click(depth, percent) {
    await this.page.mouse.click(...(await this.point(depth, percent)));
  }

  async zoom(depth, percent) {
    await this.page.mouse.dblclick(...(await this.point(depth, percent)));
  }

  // The name and cost in the tooltip, or null where there is no frame.
  async frame(depth, percent) {
    await settle(this.page);
    await this.page.mouse.move(...(await this.point(depth, percent)));
    return this.page.$eval("#tooltip", (tip) =>
      tip.hidden ? null : ["b", "dd"].map((tag) => tip.querySelector(tag).textContent).join(": "),
    );
  }

  // Read above the frame's label.
  async colour(depth, percent) {
    await settle(this.page);
    const read = (canvas, [y, share]) => {
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const [red, green, blue, alpha] = copy.getImageData(canvas.width * share, y, 1, 1).data;
      return { red, green, blue, alpha };
    };
    return this.page.$eval("#flame", read, [depth * FRAME_HEIGHT + 3, percent / 100]);
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }
}

export async function test(name, file, body) {
  const page = await context.newPage();
  const address = pathToFileURL(file).href;
  const complaints = [];
  page.on("console", (message) => complaints.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => complaints.push(`error: ${error.message}`));
  page.on("request", (request) => {
    if (request.url().split("#")[0] !== address) complaints.push(`request: ${request.url()}`);
  });
  try {
    await page.setViewportSize({ width: 1280, height: 900 });
    await page.goto(address);
    await body(new View(page), page);
    await settle(page);
    assert.deepEqual(complaints, []);
    console.log(`ok - ${name}`);
  } catch (error) {
    const reasons = [error.stack, ...complaints].join("\n");
    console.log(`not ok - ${name}\n${reasons.replace(/^/gm, "  ")}`);
  }
  await page.close();
}

export function finish() {
  return browser.close();
}
