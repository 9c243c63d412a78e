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
  equal(await view.selectedRow("source"), '+400||3|return text .. "!"');
  await view.click(2, 80);
  equal(await view.selectedRow("source"), "−100||5|clear() -- a secret");
});

await test("a diff can leave the source out", "bare-changes.html", async (view) => {
  assert(!readFileSync("bare-changes.html").includes("a secret"));
  match(await view.text("#source-note"), /without source/);
  equal(await view.selectedRow("source"), "+400||3|");
});

writeFileSync("four", `desc: Recordings: 4\n${readFileSync("old")}`);
command("diff", "-o", "unlike.html", "--totals", "four", "new");

await test("a diff says when the runs do not compare", "unlike.html", async (view) => {
  match(await view.text("#warnings"), /recordings differ \(4, 1\), and these are totals/);
  match(await view.text("#warnings"), /in the old profile: some stacks were dropped/);
});

command("diff", "-o", "averages.html", "four", "new");

await test("a diff of unlike numbers of recordings compares averages", "averages.html", async (view) => {
  equal(await view.text("#total"), "250 → 1,300 instructions per recording +420.0%");
  equal(await view.frame(3, 30), "label: 125 → 900 (+620.0%) instructions per recording");
});

/** Records a function `go` with that body, and leaves its source in place. */
function record(name, body) {
  const helpers = "local function a() end\nlocal function c() for _ = 1, 99 do end end\n";
  writeFileSync("edited.lua", `${helpers}local function go()\n${body}\nend\ngo()\n`);
  command("run", "-q", "--lua=lua5.4", "-o", name, "edited.lua");
}

record("with-loop", "a()\nfor _ = 1, 500 do end\na()");
record("with-call", "a()\na()\nc()");
command("diff", "-o", "edited.html", "with-loop", "with-call");

await test("a diff shows a deleted line, and the change in a line's calls", "edited.html", async (view) => {
  deepEqual((await view.rows("source")).slice(3, 8), [
    "||4|a()",
    "−504||–|line 5 of the old source was deleted, or no longer runs",
    "||5|a()",
    "+2|+104|6|c()",
    "||7|end",
  ]);
  match(await view.selectedRow("source"), /^−504/);
});

command("convert", "-o", "outdated.html", "with-loop");

await test("costs are not shown beside a file that has changed", "outdated.html", async (view) => {
  match(await view.text("#source-note"), /has changed/);
  equal(await view.selectedRow("source"), "504||5|");
});

const EVALUATOR = `local function eval(node)
  if type(node) == "number" then return node end
  return (node.op(node[1], node[2]))
end
local function add(a, b) return eval(a) + eval(b) end
local function mul(a, b) return eval(a) * eval(b) end
local tree = 1
for i = 1, 40 do tree = { op = i % 2 == 0 and add or mul, tree, 2 } end
for _ = 1, 50 do eval(tree) end`;
writeFileSync("eval.lua", EVALUATOR);
command("run", "-q", "--lua=lua5.4", "-o", "eval.html", "eval.lua");

await test("under mutual recursion a line's calls count once", "eval.html", async (view) => {
  const called = (await view.rows("source")).map((row) => Number(row.split("|")[1].replace(",", "")));
  // What is under line 9 and not under line 3 is the outermost frame's own 9 instructions.
  equal(called[8] - called[2], 50 * 9);
});

command("diff", "-o", "changes.out", ...runs);
command("convert", "-o", "converted.html", "changes.out");

await test("a file of changes can be a page too", "converted.html", async (view) => {
  match(await view.text("#summary"), /^Recorded on/);
});
