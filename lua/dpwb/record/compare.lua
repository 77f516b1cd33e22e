-- What differs between the record of a run and that of its rerun.
local compare = {}

---@param files dpwb.FileChecksum[]
---@return table<string, string>
local function by_path(files)
  local checksums = {}
  for _, file in ipairs(files) do
    checksums[file.path] = file.sha256
  end
  return checksums
end

---@param findings string[]
---@param verb "read"|"written"
---@param before table<string, string>
---@param now table<string, string>
local function compare_files(findings, verb, before, now)
  for path, checksum in pairs(before) do
    if not now[path] then
      table.insert(findings, ("%s was %s then, but not now"):format(path, verb))
    elseif now[path] ~= checksum then
      local format = verb == "read" and "%s has changed" or "%s comes out differently"
      table.insert(findings, format:format(path))
    end
  end
  for path in pairs(now) do
    if not before[path] then
      table.insert(findings, ("%s is %s now, but was not then"):format(path, verb))
    end
  end
end

---@param before dpwb.RecordedOutput
---@param now dpwb.RecordedOutput
---@return string
local function output_difference(before, now)
  for i = 1, math.max(#before.lines, #now.lines) do
    if before.lines[i] ~= now.lines[i] then
      local format = "the output differs from line %d on\n    then: %s\n    now:  %s"
      return format:format(i, before.lines[i] or "(nothing)", now.lines[i] or "(nothing)")
    end
  end
  local format = "the output differs after its first %d lines: %d bytes then, %d now"
  return format:format(#now.lines, before.bytes, now.bytes)
end

---The differences in what went in and what came out.
---@param before dpwb.Record
---@param now dpwb.Record
---@return string[]
function compare.results(before, now)
  local findings = {}
  compare_files(findings, "read", by_path(before.read), by_path(now.read))
  if before.output.sha256 ~= now.output.sha256 then
    table.insert(findings, output_difference(before.output, now.output))
  end
  compare_files(findings, "written", by_path(before.written), by_path(now.written))
  if before.status ~= now.status then
    table.insert(findings, ("the exit status was %d, and is %d"):format(before.status, now.status))
  end
  return findings
end

---The differences in the program and the CPU, which can explain the others.
---@param before dpwb.Record
---@param now dpwb.Record
---@return string[]
function compare.circumstances(before, now)
  local findings = {}
  local names =
    { version = "dpwb", kernels = "the kernel variant", blas_core = "the OpenBLAS core" }
  for key, name in pairs(names) do
    if before[key] ~= now[key] then
      table.insert(findings, ("%s was %s, and is %s"):format(name, before[key], now[key]))
    end
  end
  return findings
end

return compare
