-- The figures, beside their targets.
local bench = require "bench"
local dpwb = require "dpwb"
local files = require "dpwb.files"
local peers = require "peers"
local session = require "dpwb.native.session"
local shell = require "shell"
local text = require "dpwb.text"

local report = {}

---@class bench.Row
---@field work string
---@field ours? number nil if dpwb cannot do the work here
---@field against? string the peer, or what else `theirs` measures
---@field theirs? number nil if the peer was skipped
---@field unit? string "s" unless given
---@field kind? "speedup"|"rate"|"cost" the ratio is theirs / ours (the default), or ours / theirs;
---the targets of a cost are upper limits
---@field must? number
---@field aim? number
---@field agrees? boolean whether the two answers passed the case's check
---@field answer? string what was compared

local COLUMNS = { "work", "dpwb", "against", "takes", "ratio", "must", "aim", "target", "answers" }

local LEAST_SPEEDUP = 1.8 -- of two workers: 90% of the ideal
local MOST_GROWTH = 11 -- for ten times the rows: within 10% of linear

local rows = {}
local started = dpwb.clock()
local counts = { met = 0, short = 0, skipped = 0, faults = 0 }

---@param value number?
---@param unit string?
---@return string
local function amount(value, unit)
  if not value then return "" end
  if not unit and value < 1 then return text.number(value * 1000, 3) .. " ms" end
  return text.number(value, 3) .. " " .. (unit or "s")
end

---@param row bench.Row
---@param ratio number?
---@return string
local function show_ratio(row, ratio)
  if not ratio then return "" end
  return text.number(ratio, 3) .. (row.kind == "cost" and " times as much" or " times as fast")
end

---@param row bench.Row
---@param target number?
---@return string
local function show_target(row, target)
  return target and (row.kind == "cost" and "≤ " or "") .. text.number(target, 3) or ""
end

---@param row bench.Row
---@param ratio number?
---@return string
local function judge(row, ratio)
  if not ratio then
    counts.skipped = counts.skipped + (row.against and 1 or 0)
    return row.against and "skipped" or ""
  end
  if not row.must or bench.options.quick then return "" end
  local function reaches(target)
    if not (target and ratio > 0) then return false end
    return row.kind == "cost" and ratio <= target or row.kind ~= "cost" and ratio >= target
  end
  local outcome = reaches(row.must) and "met" or "short"
  counts[outcome] = counts[outcome] + 1
  return reaches(row.aim) and "aim met" or outcome == "met" and "met" or "SHORT"
end

---@param row bench.Row
---@return string
local function show_answer(row)
  if row.agrees == nil then return row.answer or "" end
  counts.faults = counts.faults + (row.agrees and 0 or 1)
  return (row.agrees and "agree" or "DIFFER") .. (row.answer and ": " .. row.answer or "")
end

---@param row bench.Row
function report.add(row)
  local is_speedup = (row.kind or "speedup") == "speedup"
  local ratio = row.theirs and (is_speedup and row.theirs / row.ours or row.ours / row.theirs)
  table.insert(rows, {
    row.work,
    amount(row.ours, row.unit),
    row.against or "",
    amount(row.theirs, row.unit),
    show_ratio(row, ratio),
    show_target(row, row.must),
    show_target(row, row.aim),
    judge(row, ratio),
    show_answer(row),
  })
end

---Adds a footprint's peak memory, against a limit.
---@param work string
---@param footprint {megabytes: number}
---@param rule string what the limit is
---@param megabytes number
function report.memory(work, footprint, rule, megabytes)
  local ours = footprint.megabytes
  report.add {
    work = work,
    ours = ours,
    against = rule,
    theirs = megabytes,
    unit = "MB",
    kind = "cost",
    must = 1,
  }
end

---Adds the gain of two threads or ranks over one, which must give the same bits.
---@param work string
---@param against string
---@param one {seconds: number, loglik: number}
---@param two {seconds: number, loglik: number}
---@param aim? number
function report.speedup(work, against, one, two, aim)
  report.add {
    work = work,
    ours = two.seconds,
    against = against,
    theirs = one.seconds,
    must = LEAST_SPEEDUP,
    aim = aim,
    agrees = one.loglik == two.loglik,
    answer = "every bit",
  }
end

---Adds the growth of time and memory from a footprint to that of ten times the rows.
---@param work string
---@param large {seconds: number, megabytes: number}
---@param against string
---@param small {seconds: number, megabytes: number}
function report.growth(work, large, against, small)
  local row = { work = work, against = against, kind = "cost", must = MOST_GROWTH }
  row.ours, row.theirs = large.seconds, small.seconds
  report.add(row)
  row.ours, row.theirs, row.unit = large.megabytes, small.megabytes, "MB"
  report.add(row)
end

---@param path string
---@param pattern string
---@return string
local function find_in_file(path, pattern)
  return files.read(path):match(pattern) or "unknown"
end

function report.begin()
  print(
    ("dpwb %s, %s kernels; CPU: %s, %d cores, %.0f GB. Seed %d%s."):format(
      dpwb.version,
      session.kernels,
      find_in_file("/proc/cpuinfo", "model name%s*: ([^\n]+)"),
      tonumber((shell.run { "getconf", "_NPROCESSORS_ONLN" })),
      tonumber(find_in_file("/proc/meminfo", "MemTotal:%s*(%d+)")) * 1024 / 1e9,
      bench.options.seed,
      bench.options.quick and "; quick sizes, so no target is judged" or ""
    )
  )
end

---Runs a case and prints its table. A failure is reported, and the other cases still run.
---@param name string
---@param case bench.Case
function report.case(name, case)
  rows = {}
  local is_markdown, start = bench.options.markdown, dpwb.clock()
  local is_done, problem = pcall(case.run)
  if session.interrupted() then error(problem, 0) end
  print((is_markdown and "\n### %s\n\n%s\n" or "\n%s: %s"):format(name, case.summary))
  if rows[1] then
    io.write(dpwb.data.frame(rows, COLUMNS):format(is_markdown and "markdown" or "text"))
  end
  if not is_done then
    counts.faults = counts.faults + 1
    print(("\nFAILED: %s"):format(problem))
  end
  if not is_markdown then print(("(%.0f s)"):format(dpwb.clock() - start)) end
  io.stdout:flush()
end

---@return boolean whether every case ran and every answer agreed
function report.finish()
  local versions = {}
  for i, peer in ipairs(peers.asked) do
    versions[i] = peer.name
      .. (peer.is_missing and " (not installed)" or " " .. (peer.version or ""))
  end
  print(("\nPeers: %s."):format(versions[1] and table.concat(versions, ", ") or "none"))
  print(
    ("Targets: %d met, %d short. Skipped: %d. Failures and differing answers: %d. %.0f s in all."):format(
      counts.met,
      counts.short,
      counts.skipped,
      counts.faults,
      dpwb.clock() - started
    )
  )
  return counts.faults == 0
end

return report
