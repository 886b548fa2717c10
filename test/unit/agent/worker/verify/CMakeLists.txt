convwatch_unit_test(verify cw_verify)
