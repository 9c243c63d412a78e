// usage: node speedscope.mjs FILE
// Checks a file against the schema that speedscope ships, then prints what it holds, with tabs:
//   profile NAME UNIT LENGTH
//   stack WEIGHT FRAME...
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";

const schema = createRequire(import.meta.url)("speedscope/dist/release/file-format-schema.json");
const validate = new Ajv({ strict: false }).compile(schema);
const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(process.argv[2]));
const file = JSON.parse(text);
if (!validate(file)) throw new Error(JSON.stringify(validate.errors));

for (const { type, name, unit, startValue, endValue, samples, weights } of file.profiles) {
  if (type !== "sampled") throw new Error(`the type is ${type}`);
  if (samples.length !== weights.length) throw new Error("not one weight for each sample");
  console.log(["profile", name, unit, endValue - startValue].join("\t"));
  samples.forEach((stack, at) => {
    const names = stack.map((frame) => encodeURIComponent(file.shared.frames[frame].name));
    console.log(["stack", weights[at], ...names].join("\t"));
  });
}
