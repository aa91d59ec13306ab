gluesim_test(scenario gluesim_whatif)
