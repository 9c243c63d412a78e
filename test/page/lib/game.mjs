// A small profile whose numbers can be worked out in the head.
//
//   stack                 Instructions  Allocated
//   (main)                         100
//   (main) update                  100
//   (main) update label            500        100
//   (main) draw                    200
//   (main) draw label              100        300
import { mkdirSync, writeFileSync } from "node:fs";

const MAIN = `function update()
  label(1) label(2)
end
function draw()
  clear() -- a secret
  label(3)
end
update()
draw()
`;

const TEXT = `function label(n)
  local text = tostring(n)
  return text .. "!"
end
`;

// `slower` is added to label's line 3 under update, and `faster` is taken from draw's line 5.
export function writeGame(file, { stacks = true, slower = 0, faster = 0 } = {}) {
  mkdirSync("lib", { recursive: true });
  writeFileSync("main.lua", MAIN);
  writeFileSync("lib/text.lua", TEXT);
  const stackLines = `#lcg stacks
#lcg stack 0 2 0 100 0
#lcg stack 1 3 0 100 0
#lcg stack 2 5 0 ${500 + slower} 100
#lcg stack 1 4 0 ${200 - faster} 0
#lcg stack 4 5 0 100 300
`;
  const profile = `# callgrind format
#lcg version 1
cmd: main.lua
desc: VM: Lua 5.4
desc: Mode: trace
desc: Root: ${process.cwd()}
desc: Warning: some stacks were dropped
events: Instructions Allocated
#lcg function 1 0 0 0 6
#lcg function 2 0 0 0 6
#lcg function 3 1 0 0 6
#lcg function 4 4 0 0 4
#lcg function 5 1 0 0 5
fl=(1) [C]
fn=(1) (root)
cfi=(2) main.lua
cfn=(2) (main)
calls=1 0
0 ${1000 + slower - faster} 400
fl=(2)
fn=(2)
8 40 0
9 60 0
cfn=(3) update
calls=1 1
8 ${600 + slower} 100
cfn=(4) draw
calls=3 4
9 ${300 - faster} 300
fn=(3)
2 100 0
cfi=(3) lib/text.lua
cfn=(5) label
calls=2 1
2 ${500 + slower} 100
fn=(4)
5 ${180 - faster} 0
6 20 0
cfi=(3)
cfn=(5)
calls=3 1
6 100 300
fl=(3)
fn=(5)
2 200 400
3 ${400 + slower} 0
${stacks ? stackLines : ""}totals: ${1000 + slower - faster} 400
`;
  writeFileSync(file, profile);
  return file;
}
