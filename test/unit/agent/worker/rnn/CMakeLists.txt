convwatch_unit_test(rnn cw_rnn_host)
