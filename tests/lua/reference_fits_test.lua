-- Fits from the true classes, against other implementations. The data are z-scores, with 3 groups
-- and 2 factors. Each entry is a model, its parameter count and its log-likelihood.
--
-- The mclust and teigen figures come from R's mclust 6.1.3 and teigen 2.2.2. The factor figures are
-- the lower of R's pgmm 1.2.8 or mmtfa 0.3 and a second, independent implementation; that one alone
-- where the R package fell more than 20 short. R's mmtfa swaps CCUx and UCUx; these follow the letters.
--
-- After "=" the M-step has a closed form, so textbook EM must give the figure. After ">" other
-- maxima are near, and the figure is a floor.
local by_hand = require "by_hand"
local dpwb = require "dpwb"
local t = require "testing"

local REFERENCES = {
  {
    data = "wine",
    family = "mclust",
    fits = [[
      EII   42 = -2781.01216    VII   44 = -2733.85424    EEI   54 = -2686.45511
      VEI   56 > -2650.90356    EVI   78 = -2573.65557    VVI   80 = -2557.94161
      EEE  132 = -2434.82007    VEE  134 > -2397.65221    EVE  156 > -2315.08647
      VVE  158 > -2288.17893    EEV  288 = -2113.80530    VEV  290 > -2053.93312
      EVV  312 = -2106.83917    VVV  314 = -2044.86273
    ]],
  },
  {
    data = "wine",
    family = "pgmm",
    fits = [[
      CCC   67 > -2635.54165    CCU   79 > -2513.67861    CUC   69 > -2594.19972
      CUU  105 > -2386.78639    UCC  117 > -2506.26123    UCU  129 > -2356.29807
      UUC  119 > -2480.12563    UUU  155 > -2266.03916    CCUU  81 > -2484.00777
      UCUU 131 > -2318.52789    CUCU 103 > -2398.81219    UUCU 153 > -2266.50036
    ]],
  },
  {
    data = "wine",
    family = "mmtfa",
    fits = [[
      UUUU 158 > -2242.21816    UUUC 156 > -2248.25309    UCCU 132 > -2308.51878
      UCCC 130 > -2308.17894    UUIU 122 > -2435.89232    UUIC 120 > -2438.12698
      UCIU 120 > -2440.93617    UCIC 118 > -2443.30636    CUUU 108 > -2355.45415
      CUUC 106 > -2360.07484    CCCU  82 > -2450.58665    CCCC  80 > -2456.58680
      CUIU  72 > -2547.60905    CUIC  70 > -2551.95739    CCIU  70 > -2557.91458
      CCIC  68 > -2561.10913    CUCU  84 > -2442.94274    CUCC  82 > -2450.29942
      UUCU 134 > -2290.82464    UUCC 132 > -2295.60365    CCUU 106 > -2357.63445
      CCUC 104 > -2360.08646    UCUU 156 > -2243.45793    UCUC 154 > -2248.96385
    ]],
  },
  {
    data = "iris",
    family = "mclust",
    fits = [[
      EII   15 =  -569.67675    VII   17 =  -568.82091    EEI   18 =  -469.76441
      VEI   20 >  -447.80762    EVI   24 =  -448.42447    VVI   26 =  -415.19935
      EEE   24 =  -364.69293    VEE   26 >  -345.89905    EVE   30 >  -356.88998
      VVE   32 >  -334.25815    EEV   36 =  -325.40706    VEV   38 >  -298.79699
      EVV   42 =  -313.87477    VVV   44 =  -288.52437
    ]],
  },
  {
    data = "wine",
    family = "teigen",
    fits = [[
      UUUU 317 > -2038.83097    UUUC 315 > -2044.61084    CUCU 291 > -2064.02370
      CUCC 289 > -2080.67916    CUUU 315 > -2053.56345    CUUC 313 > -2074.49079
      CCCU 135 > -2377.32430    CCCC 133 > -2385.34713    CIUU  81 > -2517.03813
      CIUC  79 > -2517.70257    CICU  57 > -2613.01496    CICC  55 > -2615.35500
      UIIU  47 > -2681.30709    UIIC  45 > -2684.95437    CIIU  45 > -2688.24811
      CIIC  43 > -2690.69915    UIUU  83 > -2514.74825    UIUC  81 > -2515.19531
      UCCU 137 > -2368.68336    UCCC 135 > -2374.25470    UUCU 293 > -2131.84824
      UICU  59 > -2608.48875    UICC  57 > -2610.89554
    ]],
  },
  {
    data = "iris",
    family = "teigen",
    fits = [[
      UUUU  47 >  -287.32549    UUUC  45 >  -288.30313    CUCU  39 >  -314.37126
      CUCC  37 >  -319.23344    CUUU  45 >  -305.16356    CUUC  43 >  -309.95369
      CCCU  27 >  -354.90296    CCCC  25 >  -358.44234    CIUU  27 >  -424.32005
      CIUC  25 >  -428.47605    CICU  21 >  -452.40011    CICC  19 >  -453.97578
      UIIU  20 >  -541.38569    UIIC  18 >  -544.77268    CIIU  18 >  -545.70494
      CIIC  16 >  -546.67526    UIUU  29 >  -407.74333    UIUC  27 >  -407.97661
      UCCU  29 >  -340.73572    UCCC  27 >  -343.47683    UUCU  41 >  -300.32246
      UUCC  39 >  -301.55173    UICU  23 >  -437.67367    UICC  21 >  -438.32509
    ]],
  },
}

local function from_classes(frame, x, options)
  options.initial, options.tolerance, options.max_iterations = frame:column "Class", 1e-6, 100000
  options.factors = (options.family == "pgmm" or options.family == "mmtfa") and 2 or nil
  return dpwb.mixture.fit(x, options)
end

for _, reference in ipairs(REFERENCES) do
  local frame = dpwb.data.example(reference.data)
  local x = frame:drop("Class"):standardize()
  for model, count, relation, loglik in reference.fits:gmatch "(%u+) +(%d+) ([=>]) +(%S+)" do
    t.test(("%s %s on %s"):format(reference.family, model, reference.data), function()
      local options = { family = reference.family, model = model, accelerate = relation == ">" }
      local fit = from_classes(frame, x, options)
      local gap = fit.loglik - tonumber(loglik)
      t.equal(fit.parameter_count, tonumber(count), "the parameter count")
      if relation == "=" then t.near(gap, 0, 1e-3, "the gap") end
      assert(gap > -0.05, ("%.3f below the reference"):format(-gap))
    end)
  end
end

t.test("in wine's own units, the log-likelihood is lower by n times the sum of log sd", function()
  local wine = dpwb.data.example "wine"
  local x, shift = wine:drop "Class", 736.366
  local full = from_classes(wine, x, { model = "VVV", accelerate = false })
  t.near(full.loglik, -2044.86273 - shift, 2e-3)
  local factor = from_classes(wine, x, { family = "mmtfa", model = "UUC" })
  assert(factor.loglik > -2248.25309 - shift - 0.05)
  t.near(factor.loglik, by_hand.loglik(factor.components, x), 1e-5)
end)
