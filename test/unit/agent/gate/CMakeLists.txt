convwatch_unit_test(gate cw_report)
