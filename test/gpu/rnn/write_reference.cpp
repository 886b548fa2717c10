// rnn_reference_DEVICE KEY FOLDER: writes a layer's inputs and the reference's outputs of all three passes,
// as one file of doubles for each operand, and its lengths.
#include <filesystem>
#include <fstream>
#include <iostream>

#include "agent/worker/ops/rnn/reference.h"
#include "agent/worker/ops/rnn/tensors.h"
#include "agent/worker/ops/rnn/tolerance.h"

#ifdef ON_HOST
#include "agent/worker/device/host/host_device.h"
#include "agent/worker/ops/rnn/host/host_machine.h"
#else
#include "agent/worker/ops/rnn/gpu/gpu_machine.h"
#endif

using namespace convwatch;
using namespace convwatch::agent;

int main(int argc, char** argv) try {
  if (argc != 3) throw InputError("give a key and a folder");
#ifdef ON_HOST
  const auto device = open_host_device({});
  const auto machine = rnn::make_host_machine();
#else
  const auto device = open_gpu_device({});
  const auto machine = rnn::make_gpu_machine(*device);
#endif
  const auto write = [&](const std::string& name, const std::vector<double>& values) {
    std::ofstream(std::filesystem::path(argv[2]) / name, std::ios::binary)
        .write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * 8);
  };
  const auto save = [&](const std::string& name, const rnn::Matrix& matrix, std::int64_t elements) {
    std::vector<double> values(elements);
    device->read(values.data(), matrix.values, values.size() * sizeof(double));
    write(name, values);
  };

  RnnProblem problem = parse_rnn_key(argv[1]);
  const std::vector<std::int64_t> lengths = problem.sequence_lengths();
  write("lengths", {lengths.begin(), lengths.end()});
  for (const Direction direction : {Direction::fwd, Direction::dgrad, Direction::wgrad}) {
    problem.direction = direction;
    const auto supply = [&](const std::string& name, const rnn::Matrix& to, std::int64_t elements) {
      machine->run(rnn::Drawing{elements, to, rnn::fill_of(problem, name, 1)});
      if (direction == Direction::dgrad) save(name, to, elements);
    };
    const rnn::Reference reference = rnn::compute_reference(problem, supply, *device, *machine);
    for (const Operand& operand : rnn_operands(problem)) {
      if (operand.is_checked()) save(operand.name, reference.outputs.at(operand.name), operand.elements);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
