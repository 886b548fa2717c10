convwatch_unit_test(detect cw_detect)
