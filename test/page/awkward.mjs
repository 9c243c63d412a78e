// Pages with something missing, and text that looks like markup.
import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { writeGame } from "./lib/game.mjs";
import { command, test } from "./lib/harness.mjs";

const { equal, deepEqual, match } = assert;

command("convert", "-o", "bare.html", "--no-source", writeGame("bare"));
await test("--no-source keeps the lines' costs, not their text", "bare.html", async (view) => {
  assert(!readFileSync("bare.html").includes("a secret"));
  match(await view.text("#source-note"), /without source/);
  deepEqual(await view.rows("source"), ["200||2|", "400||3|"]);
});

writeFileSync(".env", "token=made-up-secret\n");
writeFileSync("prying", "events: Instructions\nfl=.env\nfn=f\n1 5\n");
command("convert", "-o", "prying.html", "prying");
await test("a file that may not go in is said to be left out", "prying.html", async (view) => {
  match(await view.text("#source-note"), /was left out/);
  deepEqual(await view.rows("source"), ["5||1|"]);
});

writeFileSync("empty", "# callgrind format\nevents: Instructions\ntotals: 0\n");
command("convert", "-o", "empty.html", "empty");
await test("an empty profile says so, in under 100 KB", "empty.html", async (view, page) => {
  match(await view.text("#empty"), /Nothing was recorded/);
  equal(await page.isVisible("#viewer"), false);
  assert(statSync("empty.html").size < 100000, `${statSync("empty.html").size} bytes`);
});

const MARKUP = [
  "</script><script>console.log(1)</script>",
  "</SCRIPT >",
  "<!--<script>",
  "<img src=x onerror=console.log(1)>",
  "&lt; \"quoted\" \\ ${x} `y`",
  "/* DATA */",
  "__proto__",
];

// Each name is in the source too. The costs fall, so the table keeps this order.
const names = [...MARKUP, "bad\xffbyte", "caf\xc3\xa9"];
const hostile = [
  "# callgrind format",
  `cmd: ${MARKUP[0]}`,
  `desc: Warning: ${MARKUP[3]}`,
  "events: Instructions",
  "fl=<!--<b>.lua",
  ...names.map((name, at) => `fn=${name}\n${at + 1} ${100 - at}`),
];
writeFileSync("hostile", `${hostile.join("\n")}\n`, "latin1");
writeFileSync("<!--<b>.lua", `${names.join("\n")}\n`, "latin1");
command("convert", "-o", "hostile.html", "hostile");
command("diff", "-o", "hostile-changes.html", "hostile", "hostile");

for (const file of ["hostile.html", "hostile-changes.html"]) {
  await test(`names and source stay text in ${file}`, file, async (view, page) => {
    const shown = [...MARKUP, "bad\\xffbyte", "café"];
    new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
    deepEqual(await view.names(), shown);
    deepEqual(await page.locator("#source .rows .code").allTextContents(), shown);
    assert((await view.frame(1, 1)).startsWith(`${MARKUP[0]}: `));
    assert((await page.title()).includes(MARKUP[0]));
    assert((await view.text("#warnings")).includes(MARKUP[3]));
    equal(await view.text("#function-place"), "<!--<b>.lua");
    await page.fill("#search", "<img");
    await page.reload();
    deepEqual(await view.names(), [MARKUP[3]]);
    deepEqual([await page.locator("script").count(), await page.locator("img").count()], [2, 0]);
  });
}

// On Lua 5.4, the loop's line runs three loads, FORPREP and 1,000 FORLOOPs.
writeFileSync("app.lua", "local function spin()\n  for _ = 1, 1000 do end\nend\nspin()\n");
command("run", "--lua=lua5.4", "-o", "app.html", "app.lua");
await test("run gives a page in one step", "app.html", async (view, page) => {
  match(await view.frame(2, 50), /^spin: 1,005 instructions/);
  equal(await view.selectedRow("source"), "1,004||2|for _ = 1, 1000 do end");
  equal(await page.isVisible("#estimate"), false);
});
