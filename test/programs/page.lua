-- The HTML page in headless Chromium and Firefox. The test cases are in test/page.
local t = require "lib.harness"
local node = require "programs.lib.node"

t.test("the page's tests run to their end", function()
  t.need(os.getenv "CHROMIUM" or "chromium")
  local result = node.run "all.mjs"
  io.write(result.stdout)
  t.equal({ result.status, result.stderr }, { 0, "" })
  t.contains(result.stdout, "ok - ")
end)

t.test("the main path works in Firefox too", function()
  t.need(os.getenv "FIREFOX" or "firefox-esr")
  local result = node.run "firefox.mjs"
  t.equal({ result.status, result.stderr }, { 0, "" })
end)
