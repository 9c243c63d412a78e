// Heap profiles, and the peak of a memory profile.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { command, test } from "./lib/harness.mjs";

const { equal, deepEqual, match, doesNotMatch } = assert;

const SAMPLES = `${process.env.LCG_SOURCE_DIR}/test/samples`;
const HEAP = `${SAMPLES}/version-2-heap.callgrind`;
const MEMORY = `${SAMPLES}/version-2-memory.callgrind`;

command("convert", "-o", "heap.html", HEAP);
await test("a heap is a flame graph of holders", "heap.html", async (view, page) => {
  equal(await view.frame(2, 40), "Bus: 8,900 bytes (89.9%)");
  equal(await view.frame(4, 40), "[*]: 8,000 bytes (80.8%)");
  await view.click(4, 40);
  equal(await view.text("#function-name"), "_G;Bus;listeners;[*]");
  match(await view.text("#source-note"), /Enemy.*6,000.*function.*2,000/s);
  deepEqual(
    [await view.text("#callers-title"), await view.text("#callees-title")],
    ["Holder (1)", "Holds (0)"],
  );
  await view.press("?");
  const shown = await page.evaluate(() => document.body.innerText);
  doesNotMatch(shown.replace(/function\W+2,000/, ""), /\bcall(s|er|ee)|function|\bsource/i);
});

const grown = { 2000: 3000, 8000: 9000, 8800: 9800, 8900: 9900, 9900: 10900 };
writeFileSync(
  "later",
  readFileSync(HEAP, "utf8").replace(/\d+/g, (number) => grown[number] ?? number),
);
command("diff", "-o", "grown.html", HEAP, "later");
await test("a diff of heaps begins with what grew", "grown.html", async (view) => {
  match((await view.rows("functions"))[0], /^\+1,000 \+12\.5%\|.*_G;Bus;listeners;\[\*\]/);
});

command("merge", "-o", "twice", MEMORY, MEMORY);
command("diff", "-o", "peaks.html", MEMORY, "twice");
await test("a peak is not divided among recordings", "peaks.html", async (view, page) => {
  match(await view.text("#total"), /^7,000 → 7,000 bytes per recording/);
  await page.selectOption("#event", "Peak");
  match(await view.text("#total"), /^10,000 → 10,000 bytes(?! per)/);
});
