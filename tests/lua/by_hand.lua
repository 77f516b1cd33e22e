-- A mixture's likelihood from the textbook formulas, sharing no code with the engine.
local by_hand = {}

-- Gaussian elimination. Returns log det a, and r' a^-1 r for a vector r if one is given.
function by_hand.log_det(a, r)
  local p, rows, log_det, distance = #a, {}, 0, 0
  for i = 1, p do
    rows[i] = table.move(a[i], 1, p, 1, { [p + 1] = r and r[i] or 0 })
  end
  for k, pivot in ipairs(rows) do
    log_det, distance = log_det + math.log(pivot[k]), distance + pivot[p + 1] ^ 2 / pivot[k]
    for i = k + 1, p do
      local row, factor = rows[i], rows[i][k] / pivot[k]
      for j = k, p + 1 do
        row[j] = row[j] - factor * pivot[j]
      end
    end
  end
  return log_det, distance
end

-- Stirling's series, after a shift to where it is exact to rounding.
local function log_gamma(x)
  if x < 40 then return log_gamma(x + 1) - math.log(x) end
  local series = (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
  return x * (math.log(x) - 1) + math.log(2 * math.pi / x) / 2 + series
end

-- Of the cells that are present.
function by_hand.log_density(component, row)
  local present, residual, covariance = {}, {}, {}
  for j = 1, #row do
    if row[j] == row[j] then table.insert(present, j) end
  end
  for a, i in ipairs(present) do
    residual[a], covariance[a] = row[i] - component.mean[i], {}
    for b, j in ipairs(present) do
      covariance[a][b] = component.covariance[i][j]
    end
  end
  local p, df = #present, component.df
  local log_det, distance = by_hand.log_det(covariance, residual)
  if not df then return -(p * math.log(2 * math.pi) + log_det + distance) / 2 end
  local kernel = p * math.log(df * math.pi) + log_det + (df + p) * math.log(1 + distance / df)
  return log_gamma((df + p) / 2) - log_gamma(df / 2) - kernel / 2
end

-- `rows` is a frame or a matrix.
function by_hand.loglik(components, rows, row_weights)
  local total = 0
  for i = 1, #rows do
    local row, density = rows.row and rows:row(i) or rows[i], 0
    for _, component in ipairs(components) do
      density = density + component.weight * math.exp(by_hand.log_density(component, row))
    end
    total = total + (row_weights and row_weights[i] or 1) * math.log(density)
  end
  return total
end

return by_hand
