convwatch_unit_test(fuzzer cw_fuzz)
