std = "max"
max_line_length = 100
exclude_files = { "build", "node_modules" }

-- Cases define globals, so that their functions have the names that their edges give.
files["test/cases"] = { allow_defined_top = true }
files["test/cases/unwinding.lua"] = { ignore = { "221" } }
files["test/workloads"] = { max_line_length = false }
files["examples"] = { std = "+love" }
files["examples/budget"] = { std = "+busted" }
files["test/programs"] = { std = "+love" }
files["src/module/lua/love"] = { std = "+love" }
files["src/module/lua/neovim"] = { globals = { "vim" } }
