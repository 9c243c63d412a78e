// What the page says of samples. The figures follow from the stacks in the sample file.
import assert from "node:assert/strict";
import { command, test } from "./lib/harness.mjs";

const { equal, deepEqual, match } = assert;

const sample = `${process.env.LCG_SOURCE_DIR}/test/samples/version-2-samples.callgrind`;
command("convert", "-o", "samples.html", sample);

await test("the header has the VM's states and the top cause", "samples.html", async (view) => {
  const states = "42.5% interpreted · 30.0% waiting · 22.5% compiled · 5.0% compiler";
  equal(await view.text("#states"), states);
  match(await view.text("#hints"), /^Hint: 45\.0% .* main\.lua:7: a closure .* Define the function/);
});

await test("rows have their time, and a mark if they are unsure", "samples.html", async (view) => {
  const selves = (await view.rows("functions")).map((row) => row.split("|")[0]);
  deepEqual(selves.slice(0, 4), [
    "80 · 160 ms 40.0%",
    "60 · 120 ms 30.0%",
    "50 · 100 ms 25.0%",
    "10 · 20.0 ms ~5.0%",
  ]);
});

await test("a function has its states, and (compiler) a meaning", "samples.html", async (view, page) => {
  await page.click("#functions >> text=move");
  equal(await view.text("#function-states"), "90.0% compiled, 10.0% interpreted");
  await page.click("#functions >> text=(compiler)");
  match(await view.text("#source-note"), /^LuaJIT's compiler, under the code/);
  match((await view.rows("functions"))[3], /\(compiler\) LuaJIT's compiler/);
});
