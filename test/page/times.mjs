// Times, which are rounded and have their own unit.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { command, test } from "./lib/harness.mjs";

const { equal, deepEqual, match } = assert;

/** Writes a profile in which f has these costs, one on each line. */
function writeLines(path, costs, recordings = 1) {
  const lines = costs.map((cost, at) => `${at + 1} ${cost}\n`).join("");
  const header = `desc: Recordings: ${recordings}\nevents: NativeTime\n`;
  writeFileSync(path, `${header}fl=t.lua\nfn=f\n${lines}`);
  return path;
}

/** Writes a profile in which f takes 1,500 ns itself, and calls g. */
function writeCalls(path, calls, cost) {
  const body = `fn=f\n1 1500\ncfn=g\ncalls=${calls} 5\n2 ${cost}\nfn=g\n5 ${cost}\n`;
  writeFileSync(path, `events: NativeTime\nfl=t.lua\n${body}`);
  return path;
}

const SPELLINGS = new Map([
  [999, "999 ns"],
  [1004, "1.00 µs"],
  [1005, "1.01 µs"],
  [9995, "10.0 µs"],
  [999499, "999 µs"],
  [999500, "1.00 ms"],
  [39893524, "39.9 ms"],
  [61250000000, "61.3 s"],
  [1234000000000, "1,234 s"],
]);

command("convert", "-o", "spellings.html", writeLines("spellings", [...SPELLINGS.keys()]));
await test("a time has three digits and a unit", "spellings.html", async (view) => {
  const costs = (await view.rows("source")).map((row) => row.split("|")[0]);
  deepEqual(costs, [...SPELLINGS.values()]);
});

command("convert", "-o", "times.html", writeCalls("quick", 1000, 998500));
await test("costs are times, and calls are counts", "times.html", async (view, page) => {
  equal(await view.text("#total"), "1.00 ms");
  match(await page.textContent("#facts"), /NativeTime1\.00 ms/);
  equal((await view.rows("functions"))[0], "999 µs 99.8%|999 µs 99.8%|1,000|g t.lua");
  equal(await view.frame(0, 50), "all: 1.00 ms (100%)");
});

command("diff", "-o", "slower.html", "quick", writeCalls("slow", 3000, 2498500));
await test("a diff shows changes of time", "slower.html", async (view, page) => {
  equal(await view.text("#total"), "1.00 ms → 2.50 ms +150.0%");
  equal((await view.rows("functions"))[0], "+1.50 ms +150.2%|+1.50 ms +150.2%|+2,000|g t.lua");
  await view.frame(2, 50);
  deepEqual((await page.locator("#tooltip dd").allTextContents()).slice(2), [
    "999 µs → 2.50 ms (+150.2%)",
    "1,000 → 3,000 (+200.0%)",
  ]);
});

writeLines("few", [10000], 2);
command("diff", "-o", "hair.html", "few", writeLines("many", [5000001], 1000));
await test("the least change of time is not called the same", "hair.html", async (view) => {
  equal(await view.text("#total"), "5.00 µs → 5.00 µs per recording +<0.1%");
  match((await view.rows("functions"))[0], /^\+<0\.01 ns \+<0\.1%\|/);
});
