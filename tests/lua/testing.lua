-- Assertions, matrices and scratch files for the Lua tests.
local testing = { cases = {} }

function testing.test(name, body)
  table.insert(testing.cases, { name = name, body = body })
end

local function is_container(value)
  return type(value) == "table" or type(value) == "userdata"
end

-- Where two values or nested sequences first differ, or nil.
local function difference(actual, expected, tolerance, path)
  if is_container(actual) and is_container(expected) then
    if #actual ~= #expected then
      return ("%s has length %d, not %d"):format(path, #actual, #expected)
    end
    for i = 1, #expected do
      local found = difference(actual[i], expected[i], tolerance, ("%s[%d]"):format(path, i))
      if found then return found end
    end
    for key, value in pairs(type(expected) == "table" and expected or {}) do
      local found = type(key) == "string"
        and difference(actual[key], value, tolerance, path .. "." .. key)
      if found then return found end
    end
    return nil
  end
  if actual == expected or (actual ~= actual and expected ~= expected) then return nil end
  if math.type(actual) and math.type(expected) then
    if math.abs(actual - expected) <= tolerance then return nil end
    return ("%s is %.17g, not %.17g"):format(path, actual, expected)
  end
  return ("%s is %s, not %s"):format(path, actual, expected)
end

function testing.near(actual, expected, tolerance, label)
  local found = difference(actual, expected, tolerance, label or "the value")
  if found then error(found, 2) end
end

function testing.equal(actual, expected, label)
  local found = difference(actual, expected, 0, label or "the value")
  if found then error(found, 2) end
end

-- Asserts that the text holds each of the given pieces.
function testing.contains(text, ...)
  for _, piece in ipairs { ... } do
    if not tostring(text):find(piece, 1, true) then
      error(("%q is not in:\n%s"):format(piece, text), 2)
    end
  end
end

-- Asserts that body raises an error whose message holds each of the given pieces.
function testing.fails(body, ...)
  local ok, message = pcall(body)
  if ok then error("no error was raised", 2) end
  testing.contains(message, ...)
  return message
end

-- A list of rows that hold cell(i, j), which is called row by row.
function testing.matrix(rows, columns, cell)
  local matrix = {}
  for i = 1, rows do
    matrix[i] = {}
    for j = 1, columns do
      matrix[i][j] = cell(i, j)
    end
  end
  return matrix
end

-- Runs a shell command, in which $DPWB is the program. Returns its output and exit status.
function testing.shell(command)
  local pipe = assert(io.popen(command))
  local output = pipe:read "a"
  return output, select(3, pipe:close())
end

local scratch

-- The path of a scratch file, written with the contents if there are any.
function testing.file(name, contents)
  scratch = scratch or testing.shell("mktemp -d"):match "[^\n]+"
  local path = scratch .. "/" .. name
  if contents then
    local file <close> = assert(io.open(path, "wb"))
    file:write(contents)
  end
  return path
end

function testing.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function testing.remove_scratch()
  if scratch then os.execute(("rm -rf '%s'"):format(scratch)) end
end

return testing
