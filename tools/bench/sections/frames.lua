local bench = require "bench"

local PAIRS, ROUNDS = 500, 5

local section = {
  title = "an empty accumulating start and stop, over a pair that writes a file",
  columns = { "file, us", "sum, us", "ratio" },
}

local function empty_pairs(options)
  return function()
    for _ = 1, PAIRS do
      bench.start(options)
      bench.stop()
    end
  end
end

function section.run()
  local writing, accumulating =
    bench.best_times(ROUNDS, { empty_pairs {}, empty_pairs { accumulate = true } })
  local scale = 1e6 / PAIRS
  bench.row("", "%.3f", { writing * scale, accumulating * scale, accumulating / writing }, 0.1)
end

return section
