#include "agent/worker/worker_main.h"
#include "test/doubles/faulty/cards.h"
#include "test/doubles/faulty/faulty_library.h"

int main(int argc, char** argv) {
  using namespace convwatch::agent;
  return worker_main(argc, argv, convwatch::test::open_cards,
                     {{Backend::onednn, convwatch::test::load_faulty}});
}
