folder <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH))
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
stopifnot(file.copy(Sys.glob(c("*.so", "symbols.rds")), folder, overwrite = TRUE))
