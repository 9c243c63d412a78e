// The strip, its ranges and the flame chart. programs/cli_timeline.lua says what the sample holds.
import assert from "node:assert/strict";
import { settle } from "./lib/browser.mjs";
import { command, test } from "./lib/harness.mjs";

const { equal, deepEqual, match } = assert;
const PAGE = "timeline.html";

command("convert", "-o", PAGE, `${process.env.LCG_SOURCE_DIR}/test/samples/version-2-timeline.callgrind`);

/** The point of an element at that many of the recording's 120 ms. */
async function pointAt(page, selector, milliseconds, down = 20) {
  const { x, y, width } = await page.locator(selector).boundingBox();
  return [x + (width * milliseconds) / 120, y + down];
}

async function tooltipAt(page, point) {
  await page.mouse.move(...point);
  await settle(page);
  return (await page.isVisible("#tooltip")) ? page.textContent("#tooltip") : null;
}

await test("a click on a frame shows it in the graph, table and source", PAGE, async (view, page) => {
  equal(await view.text("#total"), "100 samples");
  const point = await pointAt(page, "#strip", 65);
  match(await tooltipAt(page, point), /^Frame 5Busy45\.0 msIn all50\.0 msentities7\.5Marklevel <b>2/);
  await page.mouse.click(...point);
  deepEqual([await view.text("#range"), await view.text("#total")], ["Frame 5: 45.0 ms", "45 samples"]);
  deepEqual(await view.names(), ["load", "io.read", "physics", "draw", "frame"]);
  match(await view.frame(2, 10), /^load: 40 samples \(88\.9%, 40\.0 ms\)/);
  match(await view.selectedRow("source"), /^30\|\|5\|/);
  match((await view.rows("callees")).join(), /22\.2%.*io\.read/);
  await page.selectOption("#event", "Waiting");
  equal(await view.text("#total"), "10 samples");
  await page.reload();
  equal(await view.text("#range"), "Frame 5: 45.0 ms");
  await page.click("#whole");
  equal(await view.text("#range"), "Frames 1 to 8: 10.0 ms each");
});

await test("a drag takes whole frames, and the keys step through them", PAGE, async (view, page) => {
  await page.mouse.move(...(await pointAt(page, "#strip", 27)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, "#strip", 2)), { steps: 3 });
  await page.mouse.up();
  deepEqual([await view.text("#range"), await view.text("#total")], ["Frames 1 to 3: 5.00 ms each", "15 samples"]);
  await view.press("0", "ArrowRight");
  equal(await view.text("#range"), "Frame 4: 5.00 ms");
  await view.press("s");
  match(await view.text("#range"), /^Frame [^4]/);
  await view.press("Escape");
  equal(await view.text("#total"), "100 samples");
});

await test("one click sets the slowest frame against a usual one", PAGE, async (view, page) => {
  deepEqual(await page.locator("#slowest button").allTextContents(), ["5: 45.0 ms"]);
  await page.click("#usual");
  equal(await view.text("#total"), "5.00 ms → 45.0 ms per frame +800.0%");
  match((await view.rows("functions"))[0], /^\+30\.0 ms \+new\|\+40\.0 ms \+new\|.*\|load game\.lua:4$/);
  match(await view.selectedRow("source"), /^\+30\.0 ms\|\|5\|/);
  await page.click("#usual");
  equal(await view.text("#total"), "45 samples");
});

await test("the flame chart has each thread's stacks in the order of time", PAGE, async (view, page) => {
  await page.click("#in-time");
  const at = async (time, row) => tooltipAt(page, await pointAt(page, "#chart", time, 20 * row + 10));
  match(await at(41, 4), /^physics/);
  match(await at(60, 4), /^load.*For about(39\.\d|40\.\d) ms/);
  match(await at(78, 5), /^io\.read/);
  match(await at(50, 7), /^crunch/);
  equal(await at(8, 3), null);
  const steps = await page.evaluate(() => history.length);
  await page.mouse.dblclick(...(await pointAt(page, "#chart", 78, 110)));
  deepEqual([await view.text("#function-name"), await view.text("#total")], ["io.read", "10 samples"]);
  equal(await page.evaluate(() => history.length), steps + 1);
});

await test("a thread or a label can be shown alone, and its name stays text", PAGE, async (view, page) => {
  await page.selectOption("#track", { label: "worker.lua" });
  deepEqual(await view.names(), ["crunch"]);
  await page.selectOption("#track", { label: "all" });
  await page.selectOption("#label", { label: "play <i>" });
  equal(await view.text("#total"), "52 samples");
  await page.mouse.click(...(await pointAt(page, "#strip", 5)));
  equal(await view.text("#empty-title"), "No cost in this part");
  await page.mouse.click(...(await pointAt(page, "#strip", 115)));
  equal(await view.text("#total"), "3 samples");
});
