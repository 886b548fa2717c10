// Prints the id, algorithm number and name of each convolution solver in MIOpen's registry, which only its
// C++ interface shows. That has no installed header.
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

namespace miopen::solver {

enum class Primitive { invalid, convolution };

struct Id {
  std::string ToString() const;
  int GetAlgo() const;

  std::uint64_t value;
  bool is_valid;
};

const std::vector<Id>& GetSolversByPrimitive(Primitive primitive);

}  // namespace miopen::solver

int main() {
  for (const auto& id : GetSolversByPrimitive(miopen::solver::Primitive::convolution))
    std::cout << id.value << ' ' << id.GetAlgo() << ' ' << id.ToString() << '\n';
}
