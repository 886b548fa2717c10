convwatch_unit_test(conv cw_conv_host cw_faulty cw_fuzz)
