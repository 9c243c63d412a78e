-- luacheck: read globals core
local routes = dofile "routes.lua"

core.register_service("app", "http", function(applet)
  local text = routes.answer(applet.path, core.yield)
  applet:set_status(200)
  applet:add_header("content-length", #text)
  applet:start_response()
  applet:send(text)
end)
