// Finding one's way in a page that is deeper, wider or longer than the window.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { settle } from "./lib/browser.mjs";
import { writeGame } from "./lib/game.mjs";
import { command, test } from "./lib/harness.mjs";

const { equal, deepEqual, match, ok } = assert;
const GAME = "handling.html";

command("convert", "-o", GAME, writeGame("handling"));
command("convert", "-o", "guessed.html", writeGame("guessed", { stacks: false }));

const chain = Array.from({ length: 40 }, (_, depth) => `level${depth + 1}`);
writeFileSync("deep", `${chain.join(";")} 10000\n${chain.slice(0, 30).join(";")};needle 3\n`);
command("convert", "-o", "deep.html", "deep");

// Line 3 calls the C function, from a long line. The functions in `many` all call that too.
writeFileSync("wide.lua", `function wide()\n  local a = 1\n  native() -- ${"long ".repeat(80)}\nend\n`);
const many = chain.slice(0, 12).map((name) => `fn=${name}\n1 1\ncfi=[C]\ncfn=native\ncalls=1 0\n1 1\n`);
writeFileSync(
  "wide",
  "events: Work\nfl=wide.lua\nfn=wide\n2 60\n3 5\ncfi=[C]\ncfn=native\ncalls=1 0\n3 28\n" +
    `fl=other.lua\n${many.join("")}fl=[C]\nfn=native\n0 40\n`,
);
command("convert", "-o", "wide.html", "wide");

const stepsOf = (page) => page.evaluate(() => history.length);

/** Whether the selected frame, at that depth, is inside the graph's window. */
function showsDepth(page, depth) {
  return page.$eval("#flame-scroll", ({ scrollTop, clientHeight }, y) => {
    return y >= scrollTop && y + 20 <= scrollTop + clientHeight;
  }, 20 * depth);
}

await test("a double click in the lowest row zooms there, in one step", "deep.html", async (view, page) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await settle(page);
  const { x, y, height } = await page.locator("#flame-scroll").boundingBox();
  const [depth, steps] = [Math.floor((height - 2) / 20), await stepsOf(page)];
  equal(await showsDepth(page, depth), false);
  await page.mouse.dblclick(x + 100, y + height - 2, { delay: 60 });
  equal(await view.text("#selection"), `level${depth}`);
  match(page.url(), new RegExp(`zoom=\\d+\\.${depth}(&|$)`));
  equal(await stepsOf(page), steps + 1);
});

await test("a double click on a caller follows once", "deep.html", async (view, page) => {
  await page.dblclick("#caller-rows .row", { delay: 60 });
  equal(await view.text("#function-name"), "level39");
});

await test("search brings its match into view, and so does a row", "deep.html", async (view, page) => {
  await page.fill("#search", "needle");
  deepEqual([await view.text("#selection"), await showsDepth(page, 31)], ["needle", true]);
  match(page.url(), /zoom=\d+\.31/);
  await page.fill("#search", "");
  await page.click("#function-rows .row >> nth=0");
  await page.click("#in-graph");
  deepEqual([await view.text("#selection"), await showsDepth(page, 40)], ["level40", true]);
});

await test("search matches what rows show, and a line inside a function", GAME, async (view, page) => {
  for (const [text, names] of [
    ["lib", []],
    ["lib/", ["label"]],
    ["main.lua:6", ["draw"]],
    ["main.lua:4", ["draw"]],
    ["text.lua:2", ["label"]],
  ]) {
    await page.fill("#search", text);
    deepEqual(await view.names(), names, text);
  }
  match(await view.selectedRow("source"), /tostring/);
});

await test("on an estimated page, search gives the table's share", "guessed.html", async (view, page) => {
  await page.fill("#search", "draw");
  equal(await view.text("#matches"), "1 function, 30.0% of the total");
  await page.fill("#search", "main.lua");
  equal(await view.text("#matches"), "3 functions, 40.0% of the total in themselves");
});

await test("the selected line and the legend follow the event", GAME, async (view, page) => {
  await page.click("#function-rows .row >> nth=1");
  match(await view.selectedRow("source"), /^180\|/);
  await page.click("#function-rows .row >> nth=0");
  await page.click("#source-rows .row >> nth=2");
  deepEqual(await page.locator("#legend li").allTextContents(), ["text.lua", "main.lua"]);
  await page.selectOption("#event", "Allocated");
  match(await view.selectedRow("source"), /^400\|.*tostring/);
  deepEqual(await page.locator("#legend li").allTextContents(), ["text.lua"]);
  await page.selectOption("#event", "Instructions");
  await page.click("#function-rows .row >> nth=2");
  match(await view.selectedRow("source"), /^60\|300\|9\|/);
});

await test("the costliest lines have a list", GAME, async (view, page) => {
  await page.click("#by-line");
  deepEqual((await view.rows("lines")).slice(0, 3), [
    '400 40.0%|label text.lua:3  return text .. "!"',
    "200 20.0%|label text.lua:2  local text = tostring(n)",
    "180 18.0%|draw main.lua:5  clear() -- a secret",
  ]);
  await page.click("#line-rows .row >> nth=2");
  match(await view.selectedRow("source"), /^180\|/);
});

await test("at 800 pixels the source has room, and its costs stay in view", "wide.html", async (view, page) => {
  await page.setViewportSize({ width: 800, height: 800 });
  await settle(page);
  const cost = page.locator("#source-rows .row >> nth=1").locator(".cost >> nth=0");
  const [before, code] = [await cost.boundingBox(), await page.locator("#source-file").boundingBox()];
  ok(800 - code.x > 70 * 7.2, `the code begins at ${code.x}`);
  await page.$eval("#source", (list) => (list.scrollLeft = 900));
  deepEqual([(await cost.boundingBox()).x, await cost.textContent()], [before.x, "60"]);
});

await test("a call to C keeps the focus, and its callers take the source's room", "wide.html", async (view, page) => {
  await view.press("3", "ArrowDown", "Enter");
  equal(await view.text("#function-name"), "native");
  equal(await page.evaluate(() => document.activeElement.id), "callers");
  ok((await page.locator("#callers").boundingBox()).height > 10 * 22);
});

await test("keys work after an event is chosen by keyboard", GAME, async (view, page) => {
  await page.focus("#event");
  await view.press("ArrowDown", "i");
  deepEqual([await view.text("#total"), await page.getAttribute("#invert", "aria-pressed")], ["400 bytes", "true"]);
});

await test("the theme outlasts a reload and Back", GAME, async (view, page) => {
  await view.zoom(2, 75);
  await page.click("#theme");
  for (const move of ["reload", "goBack"]) {
    await page[move]();
    equal(await page.getAttribute("html", "data-theme"), "dark", move);
  }
});

for (const file of [GAME, "guessed.html"]) {
  await test(`inverting keeps to the zoomed frame: ${file}`, file, async (view) => {
    await view.zoom(2, 75);
    await view.press("i");
    match(await view.frame(0, 50), /^all under draw: .*300 /);
    match(await view.frame(1, 90), /^label: .*100 /);
    await view.press("i");
    match(await view.frame(2, 1), /^draw: /);
  });
}
