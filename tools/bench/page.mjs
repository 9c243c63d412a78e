// usage: node tools/bench/page.mjs PAGE...
// Prints the median milliseconds to first paint, to zoom and to invert, a line for each page.
// The pages take turns, so that a busy spell hits all alike.
import { pathToFileURL } from "node:url";
import { launch, settle } from "../../test/page/lib/browser.mjs";

const ROUNDS = 7;

// From the key's event to the next frame, so that the browser's own drawing counts.
function timeKey(key) {
  const paints = performance.getEntriesByName("painted").length;
  const began = performance.now();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  if (performance.getEntriesByName("painted").length === paints) throw new Error("no paint");
  return new Promise((done) => {
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
  });
}

async function measure(browser, file) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  await page.goto(pathToFileURL(file).href);
  await settle(page);
  const times = [await page.evaluate(() => performance.getEntriesByName("painted")[0].startTime)];
  for (const key of ["1", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  for (const key of ["Enter", "i"]) {
    await settle(page);
    times.push(await page.evaluate(timeKey, key));
  }
  await page.close();
  return times;
}

const files = process.argv.slice(2);
const results = files.map(() => []);
const browser = await launch();
try {
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, file] of files.entries()) results[at].push(await measure(browser, file));
  }
} finally {
  await browser.close();
}
for (const rounds of results) {
  const median = (_, part) => rounds.map((times) => times[part]).sort((a, b) => a - b)[ROUNDS >> 1];
  console.log(rounds[0].map(median).join(" "));
}
