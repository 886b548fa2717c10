convwatch_library(library_cudnn cw_ahead cw_loader cw_protocol cw_rnn fmt::fmt)
