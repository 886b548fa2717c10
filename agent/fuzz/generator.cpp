#include "agent/fuzz/generator.h"

namespace convwatch::agent {

FuzzCase draw_case(const FuzzSpace& space, std::int64_t number, int redraw) {
  const std::uint64_t case_seed = random_word(mix(space.seed), number);
  Dice once(case_seed);
  const Direction direction = once.pick(space.directions);
  const bool is_conv = once.pick(space.operations) == FuzzOperation::conv;
  Dice dice(random_word(mix(case_seed), redraw));
  const DataType type = dice.pick(is_conv ? space.dtypes : space.rnn_dtypes);
  return (is_conv ? draw_conv_case : draw_rnn_case)(dice, direction, type, space);
}

}  // namespace convwatch::agent
