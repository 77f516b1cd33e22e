local files = require "dpwb.files"
local t = require "testing"

t.test("a file is replaced whole, through a link, and keeps its mode", function()
  local target, link = t.file("target", "old"), t.file "link"
  t.shell(("chmod 640 %s && ln -s target %s"):format(target, link))
  files.write(link, "new")
  t.equal(files.read(target), "new")
  t.equal(
    t.shell(("stat -c '%%a %%F' %s %s"):format(target, link)),
    "640 regular file\n777 symbolic link\n"
  )
end)

t.test("a write that fails leaves the old contents and no litter", function()
  local path, calls = t.file("kept", "old"), 0
  t.fails(function()
    files.write(path, function()
      calls = calls + 1
      return calls == 1 and "half" or error "broken"
    end)
  end, "broken")
  t.equal(t.read(path), "old")
  t.equal(t.shell(("ls -A %s | grep -c tmp"):format(t.file "")), "0\n")
  t.fails(function()
    files.write("/dev/full", "text")
  end, "files_test.lua:", "cannot write /dev/full: No space left")
  t.fails(function()
    files.write(t.file "no/folder", "text")
  end, "no/folder: No such file")
end)

t.test("a signal or os.exit during a write leaves the old contents and no litter", function()
  local path = t.file("signalled", "old")
  local script = t.file(
    "signalled.lua",
    [[require("dpwb.files").write(arg[1], function()
      if arg[2] == "exit" then os.exit(3) end
      io.popen(("kill -%s $PPID"):format(arg[2])):close()
      return "new"
    end)]]
  )
  for cause, status in pairs { TERM = 143, USR1 = 138, XCPU = 152, exit = 3 } do
    local command =
      "exec 2>/dev/null; ulimit -c 0; $DPWB run %s %s %s; echo $?; ls -A %s | grep tmp"
    t.equal(t.shell(command:format(script, path, cause, t.file "")), status .. "\n", cause)
    t.equal(t.read(path), "old")
  end
end)

t.test("standard output is written in order, also when it is a file", function()
  local script =
    t.file("out.lua", 'print "a"; require("dpwb.files").write("/dev/stdout", "b\\n"); print "c"')
  t.shell(('"$DPWB" run %s > %s'):format(script, t.file "out"))
  t.equal(t.read(t.file "out"), "a\nb\nc\n")
end)

t.test("a file past the caller's limit is refused", function()
  t.fails(function()
    files.read(t.file("long", ("x"):rep((1 << 20) + 1)), 1 << 20)
  end, "over the limit of 1 MiB")
end)
