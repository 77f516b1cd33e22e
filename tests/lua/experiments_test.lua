local t = require "testing"

local function run(name, flags)
  local command = "$DPWB run --quiet scripts/experiments/%s.lua %s 2>&1"
  local output, status = t.shell(command:format(name, flags or ""))
  assert(status == 0, output)
  for line in output:gmatch "[^\n]+" do
    assert(#line <= 100, "too wide: " .. line)
  end
  return output
end

-- The numbers of each table row that starts with this label.
local function rows(output, label)
  local found = {}
  for line in output:gmatch("\n" .. label .. "  ([^\n]+)") do
    local numbers = {}
    for word in line:gmatch "%S+" do
      numbers[#numbers + 1] = tonumber(word)
    end
    table.insert(found, numbers)
  end
  return found
end

-- The total of a class's row in the first of two cross-tables.
local function class_size(output, class)
  local size = 0
  for count in output:match("\n" .. class .. "([ %d]+)"):gmatch "%d+" do
    size = size + tonumber(count)
  end
  return size
end

t.test("wine: every model has its picks, and the best beat those of R's mmtfa", function()
  local folder = t.file "figures"
  local output = run("wine", "--figures " .. folder)
  for model in ("CCC CCU UCC UCU UUC UUU"):gmatch "%S+" do
    local _, _, bic, _, _, _, icl, _, _, at_three = table.unpack(rows(output, model)[1])
    assert(icl <= bic and at_three <= bic, model)
  end
  local best = rows(output, "mmtfa")[1]
  assert(best[3] >= -5266.7 and best[10] >= -5303.3, output)
  t.equal({ class_size(output, "Barolo"), class_size(output, "Barbera") }, { 59, 48 })
  t.contains(output, "\npgmm ", "\nmclust ", "\nselection ", "It chose ", "Proline")
  local groups, ari = table.unpack(rows(output, "dpwb.cluster")[1])
  assert(groups == 3 and ari >= 0.9, output)
  t.near(rows(output, "full")[1], { 3, 1 }, 0.1)
  t.contains(t.read(folder .. "/wine-bic-mmtfa.svg"), "UUC")
  t.contains(t.read(folder .. "/wine-pairs.svg"), "Grignolino")
end)

t.test("olive: the same comparison", function()
  local output = run("olive", "--starts 1")
  t.equal(class_size(output, "Sardinia"), 98)
  t.contains(output, "572 samples of 3 regions", "The highest BIC of all", "\ndpwb.cluster  ")
end)

t.test("constraints: the gain in BIC is the parameters saved less the likelihood lost", function()
  local output, sizes = run "constraints", { 178, 572, 200, 200 }
  for _, label in ipairs { "shared loadings", "isotropic noise", "shared df", "all three" } do
    for i, size in ipairs(sizes) do
      local saved, lost, gain = table.unpack(rows(output, label)[i])
      assert(lost >= 0, label)
      t.near(gain, saved * math.log(size) - 2 * lost, 0.16, label)
    end
  end
  t.equal(rows(output, "shared df")[1][1], 2)
  t.equal(rows(output, "isotropic noise")[1][1], 3 * (13 - 1))
end)

t.test("processes: each simulation meets the theory", function()
  local folder = t.file "processes"
  local output = run("processes", "--replicates 150 --figures " .. folder)
  local clusters, first = table.unpack(rows(output, " *5"))
  t.near(clusters, { 0, 15.72, 15.72, 15.72, 15.72 }, 1) -- the sum of 5 / (5 + i)
  t.near(first, { 0, 17.5, 17.5, 17.5, 17.5 }, 4.5) -- 1 + 99 / 6
  t.contains(t.read(folder .. "/processes-growth.svg"), "restaurant")
end)

t.test("dp_means: the search is never above the sequential objective", function()
  local output = run("dp_means", "--rows 150 --groups 3 --figures " .. t.file "means")
  for _, lambda in ipairs { 4, 64, 1024 } do
    local _, sequential, _, _, _, search = table.unpack(rows(output, " *" .. lambda)[1])
    assert(search <= sequential, output)
  end
end)

t.test("dp_wine: the DP mixture finds the cultivars unaided", function()
  local output = run("dp_wine", "--figures " .. t.file "posterior")
  t.near(rows(output, "DP mixture, sampled")[1], { 3, 1 }, 0.1)
  t.contains(output, "BIC among", "DP-means, search")
end)

t.test("evidence: relate is nearer to the true difference than plain labels are", function()
  local output = run("evidence", "10 relate")
  t.near(rows(output, "difference by plain labels")[1], { 0.75 }, 0.1)
  t.near(rows(output, "difference by fit:relate")[1], { 1 }, 0.1)
  t.contains(run("evidence", "1"), "latent classes, 600 rows", "of ratings")
end)
