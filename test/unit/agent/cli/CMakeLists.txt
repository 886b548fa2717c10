convwatch_unit_test(cli cw_cli)
