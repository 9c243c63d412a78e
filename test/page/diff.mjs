// The page of `diff`: label grows by 400 under update, and draw shrinks by 100.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { writeGame } from "./lib/game.mjs";
import { command, test } from "./lib/harness.mjs";

const { equal, deepEqual, match } = assert;
const runs = [writeGame("old"), writeGame("new", { slower: 400, faster: 100 })];

command("diff", "-o", "changes.html", ...runs);
command("diff", "-o", "bare-changes.html", "--no-source", ...runs);

await test("a diff draws growth in orange, savings in blue", "changes.html", async (view) => {
  equal(await view.text("#total"), "1,000 → 1,300 instructions +30.0%");
  equal(await view.frame(3, 30), "label: 500 → 900 (+80.0%) instructions");
  equal(await view.frame(2, 80), "draw: 300 → 200 (−33.3%) instructions");
  equal(await view.frame(3, 74), "label: 100 → 100 (same) instructions");
  const [grew, shrank] = [await view.colour(3, 30), await view.colour(2, 80)];
  assert(grew.red > grew.blue + 40, JSON.stringify(grew));
  assert(shrank.blue > shrank.red + 40, JSON.stringify(shrank));
});

await test("a diff's table and source show signed changes", "changes.html", async (view) => {
  deepEqual((await view.rows("functions")).slice(0, 2), [
    "+400 +66.7%|+400 +66.7%|0|label text.lua:1",
    "−100 −50.0%|−100 −33.3%|0|draw main.lua:4",
  ]);
  equal(await view.selectedRow("source"), '+400|800|3|return text .. "!"');
  await view.click(2, 80);
  equal(await view.selectedRow("source"), "−100|80|5|clear() -- a secret");
});

await test("a diff can leave the source out", "bare-changes.html", async (view) => {
  assert(!readFileSync("bare-changes.html").includes("a secret"));
  match(await view.text("#source-note"), /without source/);
  equal(await view.selectedRow("source"), "+400|800|3|");
});

writeFileSync("four", `desc: Recordings: 4\n${readFileSync("old")}`);
command("diff", "-o", "unlike.html", "--per-recording", "four", "new");

await test("a diff says when the runs do not compare", "unlike.html", async (view) => {
  match(await view.text("#warnings"), /recordings differ \(4, 1\); this page compares their totals/);
  match(await view.text("#warnings"), /in the old profile: some stacks were dropped/);
});

command("diff", "-o", "changes.out", ...runs);
command("convert", "-o", "converted.html", "changes.out");

await test("a file of changes can be a page too", "converted.html", async (view) => {
  match(await view.text("#summary"), /^Recorded on/);
});
