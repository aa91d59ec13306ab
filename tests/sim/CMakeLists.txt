gluesim_test(sim gluesim_sim)
