convwatch_unit_test(bisect cw_bisect)
