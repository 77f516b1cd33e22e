# VarSelLCM: mixtures of independent numbers and categories, without its variable selection.

# The columns of whole numbers are categories. The package's BIC is half of the usual one.
grid <- grid_task(function(x, models, groups, factors) {
  typed <- lapply(data.frame(x), function(cells) if (all(cells %% 1 == 0)) factor(cells) else cells)
  2 * VarSelCluster(data.frame(typed), groups, vbleSelec = FALSE)@criteria@BIC
})

serve("VarSelLCM", grid = grid)
