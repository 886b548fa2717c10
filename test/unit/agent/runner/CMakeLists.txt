convwatch_unit_test(runner cw_runner)
