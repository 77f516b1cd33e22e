-- Runs scripts under an MPI launcher: $MPIEXEC, or else mpiexec.
local testing = require "testing"

local launcher = {}

local MPIEXEC = os.getenv "MPIEXEC" or "mpiexec"

-- What a script starts with. Only a test has any business knowing its rank.
local PRELUDE = 'local dpwb = require "dpwb"; '
  .. 'local rank = tonumber(os.getenv "PMI_RANK" or os.getenv "OMPI_COMM_WORLD_RANK" or 0); '

local runs = 0

-- Runs a script in a folder of its own, as `options.before` leaves it. Returns the output, the
-- notes, the status and the folder.
function launcher.run(ranks, script, options)
  options, runs = options or {}, runs + 1
  local folder = options.folder or testing.file("run" .. runs)
  local path, notes = testing.file("script.lua", PRELUDE .. script), testing.file "notes"
  local command = ("mkdir -p %s && cd %s && %s timeout -k 5 200 %s -n %d $DPWB %s %s 2>%s"):format(
    folder,
    folder,
    options.before or "</dev/null",
    MPIEXEC,
    ranks,
    options.words or "run --threads " .. (ranks == 2 and 2 or 1),
    path,
    notes
  )
  local output, status = testing.shell(command)
  assert(status ~= 124, "the run hung")
  return output, testing.read(notes), status, folder
end

-- Asserts that two texts are equal, and shows where they first are not.
function launcher.equal_text(found, expected, label)
  for at = 1, found == expected and 0 or math.huge, 200 do
    testing.equal(found:sub(at, at + 199), expected:sub(at, at + 199), label)
  end
end

-- Asserts that 1, 2 and 3 ranks succeed and print the same bytes, and returns those.
function launcher.same_output(script, options)
  local first
  for ranks = 1, 3 do
    local output, notes, status = launcher.run(ranks, script, options)
    testing.equal(status, 0, notes .. "the status")
    first = first or { output, notes }
    launcher.equal_text(
      output .. notes,
      table.concat(first),
      ("the output of %d ranks"):format(ranks)
    )
  end
  return table.unpack(first)
end

return launcher
