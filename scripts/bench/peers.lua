-- The other programs. Each has a driver in peers/, called as `driver task name=value...`, which
-- times its own work, reports in lines "@name value", and ends with status 77 if its library is
-- missing. Nothing is ever installed.
local bench = require "bench"
local inputs = require "inputs"
local shell = require "shell"

local peers = {}

local NO_LIBRARY, TIMED_OUT, NO_PROGRAM = 77, 124, 127
local EXPECTED = { [NO_LIBRARY] = true, [TIMED_OUT] = true, [NO_PROGRAM] = true }
local LOADING_SECONDS = 3 -- more than a driver takes before it starts its clock

---@class bench.Peer
---@field name string
---@field driver string
---@field link string[] for a driver in C or C++
---@field words? (string|number)[]
---@field version? string
---@field is_missing? boolean
local Peer = {}
Peer.__index = Peer

---The peers that this run has asked for.
---@type bench.Peer[]
peers.asked = {}

---@param name string
---@param driver string a file in peers/
---@param ... string libraries to link
---@return bench.Peer
function peers.new(name, driver, ...)
  return setmetatable({ name = name, driver = driver, link = { ... } }, Peer)
end

local INTERPRETERS =
  { R = { "Rscript", bench.folder .. "peers/driver.R" }, py = { "python3", "-B" } }
local COMPILERS = { c = "gcc", cpp = "g++" }
-- A conda environment with R puts compilers on PATH that do not see the system's libraries.
local SYSTEM_TOOLS = { "env", "PATH=/usr/bin:/bin" }

---@param peer bench.Peer
---@return (string|number)[]? words nil if there is no compiler
local function prepare(peer)
  local source, language = bench.folder .. "peers/" .. peer.driver, peer.driver:match "%w+$"
  if INTERPRETERS[language] then return shell.join(INTERPRETERS[language], { source }) end
  local program = bench.scratch .. peer.driver .. ".out"
  local compile = { COMPILERS[language], "-O3", "-march=native", source, "-o", program }
  local _, status = shell.run(shell.join(SYSTEM_TOOLS, compile, peer.link), EXPECTED)
  return status == 0 and { program } or nil
end

---A BLAS that is left to choose its code for this CPU, on the given number of threads.
---@param threads integer
---@return string[]
local function environment(threads)
  local words = { "env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE" }
  for _, library in ipairs { "OMP", "OPENBLAS", "MKL" } do
    table.insert(words, ("%s_NUM_THREADS=%d"):format(library, threads))
  end
  return words
end

---Runs one task of the driver. Frames and sequences among the arguments arrive as files.
---@param task string
---@param arguments? table<string, any>
---@param threads? integer 1 unless given
---@param patience? number the seconds after which the peer is stopped, unless the run is --long
---@return table<string, any>? results nil if the peer is skipped; `is_stopped` and `seconds` alone
---if it was stopped
function Peer:run(task, arguments, threads, patience)
  if not bench.options.peers or self.is_missing then return nil end
  if not self.words then
    table.insert(peers.asked, self)
    self.words = prepare(self)
  end
  self.is_missing = not self.words
  if self.is_missing then return nil end
  local limit = patience and not bench.options.long and patience + LOADING_SECONDS or 0
  local words =
    shell.join(environment(threads or 1), { "timeout", "--foreground", limit }, self.words)
  words = shell.join(words, { task, "seed=" .. bench.options.seed })
  for name, value in pairs(arguments or {}) do
    local is_data = type(value) == "table" or type(value) == "userdata"
    table.insert(words, name .. "=" .. (is_data and inputs.file(value) or value))
  end
  local output, status = shell.run(words, EXPECTED)
  self.is_missing = status == NO_LIBRARY or status == NO_PROGRAM
  self.version = output:match "@version (%S+)" or self.version
  if status == TIMED_OUT then return { is_stopped = true, seconds = patience } end
  return status == 0 and shell.results(output) or nil
end

peers.armadillo = peers.new("Armadillo", "armadillo.cpp", "-lopenblas")
peers.bnpmix = peers.new("BNPmix", "bnpmix.R")
peers.clustvarsel = peers.new("clustvarsel", "clustvarsel.R")
peers.fma = peers.new("FMA peak", "fma.c")
peers.imifa = peers.new("IMIFA", "imifa.R")
peers.mmtfa = peers.new("mmtfa", "mmtfa.R")
peers.pandas = peers.new("pandas", "pandas_csv.py")
peers.pgmm = peers.new("pgmm", "pgmm.R")
peers.polca = peers.new("poLCA", "polca.R")
peers.python_package = peers.new("dpwb for Python", "python_package.py")
peers.r_package = peers.new("dpwb for R", "r_package.R")
peers.teigen = peers.new("teigen", "teigen.R")
peers.varsellcm = peers.new("VarSelLCM", "varsellcm.R")
peers.mclust = peers.new("mclust", "mclust.R")
peers.scikit_learn = peers.new("scikit-learn", "scikit_learn.py")

return peers
