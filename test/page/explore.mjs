// What a reader does with a page. The numbers are those of lib/game.mjs.
import assert from "node:assert/strict";
import { writeGame } from "./lib/game.mjs";
import { command, test } from "./lib/harness.mjs";

const { equal, deepEqual, match, notDeepEqual } = assert;
const GAME = "game.html";
const UPDATE = "update: 600 instructions (60.0%)";
const DRAW = "draw: 300 instructions (30.0%)";

command("convert", "-o", GAME, writeGame("game"));
command("convert", "-o", "edges.html", writeGame("edges", { stacks: false }));

await test("the page says what was measured, where, and what was dropped", GAME, async (view) => {
  equal(await view.text("#total"), "1,000 instructions");
  match(await view.text("#summary"), /Traced on Lua 5\.4/);
  match(await view.text("#warnings"), /some stacks were dropped/);
});

await test("frames are as wide as their cost", GAME, async (view, page) => {
  equal(await view.frame(1, 99), "(main): 1,000 instructions (100%)");
  equal(await view.frame(2, 59), UPDATE);
  equal(await view.frame(2, 61), DRAW);
  equal(await view.frame(2, 91), null);
  equal(await view.frame(3, 49), "label: 500 instructions (50.0%)");
  equal(await view.frame(3, 51), null);
  equal(await view.frame(3, 69), "label: 100 instructions (10.0%)");
  equal((await view.colour(2, 89)).alpha, 255);
  equal((await view.colour(2, 91)).alpha, 0);
  equal(await page.isVisible("#estimate"), false);
});

await test("a double click zooms, and the button resets", GAME, async (view, page) => {
  await view.zoom(2, 75);
  equal(await view.frame(2, 1), DRAW);
  equal(await view.frame(3, 32), "label: 100 instructions (10.0%)");
  equal(await view.frame(3, 35), null);
  await page.click("#reset");
  equal(await view.frame(2, 1), UPDATE);
});

await test("the table has each function's costs, and sorts by them", GAME, async (view, page) => {
  deepEqual(await view.rows("functions"), [
    "600 60.0%|600 60.0%|5|label text.lua:1",
    "200 20.0%|300 30.0%|3|draw main.lua:4",
    "100 10.0%|1,000 100%|1|(main) main.lua",
    "100 10.0%|600 60.0%|1|update main.lua:1",
  ]);
  await page.click("#sort-inclusive");
  match((await view.names()).join(), /^\(main\),.*,draw$/);
  await page.click("#sort-name");
  deepEqual(await view.names(), ["(main)", "draw", "label", "update"]);
  await page.click("#sort-name");
  deepEqual(await view.names(), ["update", "label", "draw", "(main)"]);
  await page.click("#sort-calls");
  deepEqual((await view.names()).slice(0, 2), ["label", "draw"]);
});

await test("search counts nested matches once, and fades the rest", GAME, async (view, page) => {
  await page.fill("#search", "LAB");
  equal(await view.text("#matches"), "1 function, 60.0% of the total");
  deepEqual(await view.names(), ["label"]);
  equal((await view.colour(3, 25)).alpha, 255);
  assert((await view.colour(2, 25)).alpha < 128);
  await page.fill("#search", "main.lua");
  equal(await view.text("#matches"), "3 functions, 100% of the total");
  await page.fill("#search", "(.*");
  equal(await view.text("#matches"), "No match");
  deepEqual(await view.names(), []);
});

await test("a frame leads to its hottest line, callers and callees", GAME, async (view, page) => {
  await view.click(2, 75);
  equal(await view.selectedRow("source"), "180||5|clear() -- a secret");
  match(await view.selectedRow("functions"), /\|draw /);
  deepEqual(await view.rows("callees"), ["100 10.0%|3|label text.lua:1"]);
  await page.click("#hottest");
  equal(await view.selectedRow("source"), "20|100|6|label(3)");
  await page.click("#callees .row");
  equal(await view.selectedRow("source"), '400||3|return text .. "!"');
  deepEqual(await view.rows("callers"), [
    "500 50.0%|2|update main.lua:1",
    "100 10.0%|3|draw main.lua:4",
  ]);
});

await test("Back, Forward and reload restore the view", GAME, async (view, page) => {
  await view.click(2, 25);
  await view.zoom(2, 75);
  await page.reload();
  equal(await view.frame(2, 1), DRAW);
  await page.goBack();
  equal(await view.frame(2, 1), UPDATE);
  equal(await view.text("#function-name"), "update");
  await page.goForward();
  equal(await view.text("#function-name"), "draw");
});

await test("the keyboard reaches every part", GAME, async (view, page) => {
  await view.press("1", "ArrowDown", "ArrowDown", "ArrowRight", "Enter");
  equal(await view.text("#selection"), "draw");
  equal(await view.frame(2, 1), DRAW);
  await view.press("Escape");
  equal(await view.frame(2, 1), UPDATE);
  await view.press("2", "End");
  equal(await view.text("#function-name"), "update");
  await view.press("3", "Enter");
  equal(await view.text("#function-name"), "label");
  await view.press("/", "d", "r", "Enter");
  equal(await view.text("#function-name"), "draw");
  await view.press("Escape", "?");
  equal(await page.inputValue("#search"), "");
  match(await view.text("#about"), /Lua 5\.4/);
});

await test("the inverted graph starts from own costs", GAME, async (view, page) => {
  await page.click("#invert");
  equal(await view.frame(1, 59), "label: 600 instructions (60.0%)");
  equal(await view.frame(1, 61), "draw: 200 instructions (20.0%)");
  equal(await view.frame(2, 49), "update: 500 instructions (50.0%)");
  equal(await view.frame(2, 51), "draw: 100 instructions (10.0%)");
  equal(await view.frame(3, 55), "(main): 100 instructions (10.0%)");
});

await test("another event changes the graph, table and source", GAME, async (view, page) => {
  await page.selectOption("#event", "Allocated");
  equal(await view.text("#total"), "400 bytes");
  equal(await view.frame(2, 74), "draw: 300 bytes (75.0%)");
  equal((await view.rows("functions"))[0], "400 100%|400 100%|5|label text.lua:1");
  equal(await view.selectedRow("source"), "400||2|local text = tostring(n)");
});

command("convert", "-o", "allocated.html", "--event=allocated", "game");

await test("the page opens on the event that was asked for", "allocated.html", async (view) => {
  equal(await view.text("#total"), "400 bytes");
});

await test("a graph from edges alone says that it is an estimate", "edges.html", async (view) => {
  match(await view.text("#estimate"), /^Estimate.*--stacks/);
  equal(await view.frame(3, 25), "label: ≈ 500 instructions (50.0%)");
});

await test("it follows the system's theme, and fits 800 pixels", GAME, async (view, page) => {
  const light = await view.colour(2, 25);
  await page.emulateMedia({ colorScheme: "dark" });
  notDeepEqual(await view.colour(2, 25), light);
  await page.click("#theme");
  deepEqual(await view.colour(2, 25), light);
  await page.setViewportSize({ width: 800, height: 700 });
  equal(await view.frame(2, 61), DRAW);
  assert((await page.evaluate(() => document.documentElement.scrollWidth)) <= 800);
});
