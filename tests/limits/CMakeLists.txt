gluesim_test(limits gluesim_whatif)
