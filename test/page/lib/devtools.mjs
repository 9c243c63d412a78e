// usage: node devtools.mjs FILE
// Reads a trace with the parser of Chrome's DevTools. Prints a line for each slice that it finds:
// thread, depth, start, length and name.
import { readFileSync } from "node:fs";
import * as engine from "@paulirish/trace_engine";

globalThis.DOMRect ??= class {};

const processor = engine.Processor.TraceProcessor.createWithAllHandlers();
await processor.parse(JSON.parse(readFileSync(process.argv[2], "utf8")).traceEvents, {});
for (const { threads } of processor.data.Renderer.processes.values()) {
  for (const { name, entries } of threads.values()) {
    for (const entry of entries) {
      const depth = processor.data.Renderer.entryToNode.get(entry)?.depth;
      console.log([name, depth, entry.ts, entry.dur ?? 0, entry.name].join("\t"));
    }
  }
}
