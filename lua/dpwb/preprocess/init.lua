-- dpwb.preprocess
local Frame = require "dpwb.data.frame"
local chain = require "dpwb.preprocess.chain"
local fields = require "dpwb.fields"
local input = require "dpwb.data.input"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---@class dpwb.Preprocessing
---@field steps string
---@field columns string[]
---@field _chain dpwb.ChainStep[]
local Preprocessing = { __name = "dpwb.Preprocessing", __index = fields.index }

topics.describe(Preprocessing, {
  name = "preprocessing",
  summary = "Preprocessing steps, with what they have learned from some rows.",
  fields = {
    { "steps", "The steps, as they are written." },
    { "columns", "The names of the columns that go in." },
  },
  example = 'print(dpwb.preprocess(dpwb.data.example("mayonnaise"):numeric(), "msc").steps)',
})

---@param x dpwb.Frame|dpwb.Sequence
---@return dpwb.Frame
function Preprocessing:apply(x)
  local data = chain.apply(self._chain, input.matching(x, self.columns))
  return Frame.new(data.names, data.columns)
end

topics.describe_method(Preprocessing, {
  name = "preprocessing:apply",
  call = "(x)",
  summary = "Puts rows through the steps. A frame's columns are matched by name.",
  returns = "a frame",
  example = [[
local spectra = dpwb.data.example("mayonnaise"):numeric()
print(dpwb.preprocess(spectra, "snv,pca:3"):apply(spectra))]],
})

function Preprocessing:__tostring()
  return ("Preprocessing of %s: %s"):format(text.count(#self.columns, "column"), self.steps)
end

---@param x dpwb.Frame|dpwb.Sequence
---@param steps string|string[]
---@return dpwb.Preprocessing
local function preprocess(x, steps)
  local parsed = chain.parse(schema.check("the steps", chain.option[2], steps))
  local data = input.numeric(x)
  local self = { steps = chain.title(parsed), columns = data.names }
  self._chain = chain.fit(parsed, data)
  return setmetatable(self, Preprocessing)
end

topics.describe(preprocess, {
  name = "preprocess",
  call = "(x, steps)",
  summary = "Fits preprocessing steps to rows, to see what they do.",
  details = "A model takes the same steps as its option `preprocess`, and then applies and saves "
    .. "them itself. On each row: snv, msc, savgol:WINDOW:ORDER:DERIVATIVE (11:2:0), "
    .. "detrend:ORDER (2), and normalize:area, :length or :peak. On each cell: log:OFFSET (0), "
    .. "asinh:COFACTOR, and scale, for z-scores. On the columns: range:FROM:TO keeps some and "
    .. "omit:FROM:TO leaves some out, by their names if all are numbers, or else by position; "
    .. "pca:COUNT gives principal components.",
  returns = "a preprocessing",
  example = [[
local spectra = dpwb.data.example("mayonnaise"):numeric()
local steps = dpwb.preprocess(spectra, "snv,savgol:11:2:1,range:100:104")
print(steps:apply(spectra))]],
})

return preprocess
