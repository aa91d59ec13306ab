gluesim_library(sim)
