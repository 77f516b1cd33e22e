-- Which processes join MPI: the ranks of a run, and not what merely inherits their variables.
local t = require "testing"

local MPIEXEC = os.getenv "MPIEXEC" or "mpiexec"
local IS_HYDRA = t.shell(MPIEXEC .. " --version"):find "HYDRA"
local RUN = "$DPWB run "
  .. t.file("script.lua", 'print((select(2, require("dpwb.ranks").place())))')
local SLURM_TASK = "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 "
local SLURM_SHELL = SLURM_TASK .. "SLURM_PTY_PORT=1 SLURM_TASK_PID=1 "

local function shell(source, launcher)
  local command = "timeout -k 5 60 %s sh %s 2>&1 </dev/null"
  local output, status = t.shell(command:format(launcher or "", t.file("job.sh", source)))
  return output:gsub("\r", ""), status
end

local function on_a_terminal(source)
  return shell(("script -qec 'sh %s' /dev/null"):format(t.file("typed.sh", source)))
end

t.test("one rank of a job can ask for the version or for help before the run", function()
  local source = [[
    if [ "$PMI_RANK$OMPI_COMM_WORLD_RANK" = 1 ]; then
      { $DPWB --version && $DPWB --help && $DPWB run --help && $DPWB help map; } >/dev/null || exit
    fi
  ]]
  t.equal({ shell(source .. RUN, MPIEXEC .. " -n 2") }, { "2\n", 0 })
end)

t.test("the ranks complain of a wrong call once", function()
  local output, status = shell("$DPWB run --sed 1 x.lua", MPIEXEC .. " -n 2")
  t.equal({ select(2, output:gsub("unknown option", "")), status }, { 1, 2 }, output)
end)

t.test("what is typed in the shell of srun --pty runs on its own", function()
  t.equal({ shell(SLURM_SHELL .. RUN) }, { "1\n", 0 })
  t.equal({ on_a_terminal(SLURM_SHELL .. "PMI_SIZE=4 PMI_RANK=0 " .. RUN) }, { "1\n", 0 })
end)

t.test("a launcher that is typed in that shell starts ranks", function()
  t.equal({ on_a_terminal(SLURM_SHELL .. MPIEXEC .. " -n 2 " .. RUN) }, { "2\n", 0 })
end)

t.test("a task of srun is a rank, with or without a terminal", function()
  for _, task in ipairs { SLURM_TASK, SLURM_TASK .. "SLURM_PTY_PORT=1 SLURM_TASK_PID=$$ " } do
    local output = on_a_terminal(("exec env DPWB_MPI=./none.so %s %s"):format(task, RUN))
    t.contains(output, "cannot run on 4 ranks")
  end
end)

t.test("the child of a rank that has kept its socket runs on its own", function()
  t.equal({ shell("PMI_SIZE=2 PMI_RANK=1 PMI_FD=99 " .. RUN) }, { "1\n", 0 })
end)

if IS_HYDRA then
  t.test("ranks that reach MPICH's launcher by a port join", function()
    t.equal({ shell(RUN, MPIEXEC .. " -pmi-port -n 2") }, { "2\n", 0 })
    t.equal({ shell(RUN, MPIEXEC .. " -pmi-port -n 1") }, { "1\n", 0 })
  end)

  t.test("an MPI that starts each rank alone is refused once", function()
    local output, status = shell("unset PMI_FD; " .. RUN, MPIEXEC .. " -n 2")
    t.equal(
      { select(2, output:gsub("MPI does not see the other ranks", "")), status },
      { 1, 1 },
      output
    )
  end)
end
