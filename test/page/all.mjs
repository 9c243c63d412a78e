// Every test of the page, in one browser. They write their files to the working folder.
import { finish } from "./lib/harness.mjs";

try {
  for (const name of ["explore", "handling", "timeline", "diff", "times", "samples", "heap", "awkward"]) {
    await import(`./${name}.mjs`);
  }
} finally {
  await finish();
}
