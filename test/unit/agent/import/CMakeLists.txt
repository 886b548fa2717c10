convwatch_unit_test(import cw_import)
