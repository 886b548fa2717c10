#include "test/doubles/faulty/cards.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace convwatch::test {
namespace {

using namespace agent;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

class PretendedCard : public Device {
 public:
  PretendedCard(std::unique_ptr<Device> host, const std::string& description, int count)
      : host_(std::move(host)),
        id_(description.substr(0, description.find('='))),
        ms_(std::stod(description.substr(id_.size() + 1))),
        count_(count),
        grave_(variable("FAULTY_DEAD_CARDS") + "/" + id_) {
    if (!variable("FAULTY_DEAD_CARDS").empty() && std::filesystem::exists(grave_))
      throw CannotRun("the card has fallen off the bus");
    if (variable("FAULTY_CONTEXTS").empty()) return;
    context_ = variable("FAULTY_CONTEXTS") + "/" + std::to_string(getpid());
    std::ofstream(context_) << id_;
  }

  // An id that begins with "old" is a card of another model.
  StringMap environment() const override {
    return {{"device", id_.starts_with("old") ? "Old Card" : "Card"}, {"device_id", id_}};
  }
  ~PretendedCard() override {
    if (!context_.empty()) std::filesystem::remove(context_);
  }

  StringMap conditions() override {
    if (context_.empty()) return {};
    const auto others = std::distance(std::filesystem::directory_iterator(context_.parent_path()), {}) - 1;
    return others > 0 ? StringMap{{"other_processes", std::to_string(others)}} : StringMap{};
  }

  void* stream() override { return variable("FAULTY_CAPTURE").empty() ? nullptr : this; }
  bool healthy() override { return true; }
  int count() const override { return count_; }
  std::size_t free_bytes() override { return host_->free_bytes(); }
  Buffer allocate(std::size_t bytes) override { return host_->allocate(bytes); }
  void fill_bytes(void* data, std::size_t bytes, std::uint8_t value) override {
    host_->fill_bytes(data, bytes, value);
  }
  void fill_random(void* data, std::int64_t elements, const Fill& fill) override {
    host_->fill_random(data, elements, fill);
  }
  void read(void* host, const void* data, std::size_t bytes) override { host_->read(host, data, bytes); }

  std::vector<double> time(const std::function<void()>& launch, int samples,
                           double /*expected_ms*/) override {
    const std::string dying = variable("FAULTY_CARD_DIES");
    if ((dying == id_ || dying == "any") && ++launches_ == std::stoi(variable("FAULTY_CARD_LIFE"))) {
      std::ofstream(grave_) << "dead\n";
      _exit(1);
    }
    if (capturing_) throw Failure(Status::error, "the stream is still capturing");
    launch();
    std::vector<double> times(samples, ms_);
    return times;
  }

  Kernels capture(const std::function<void()>& /*launch*/) override {
    const std::string manner = variable("FAULTY_CAPTURE");
    if (manner.empty()) return {};
    std::ofstream(variable("FAULTY_LOG"), std::ios::app) << "capture\n";
    if (manner == "crashes") _exit(1);
    while (manner == "hangs") pause();
    capturing_ = manner == "fails";
    if (capturing_) throw Failure(Status::error, "the capture was invalidated");
    const Kernel gemm{.name = "_Z4gemmIfEvPT_", .registers = 128};
    return {{.name = "memset"}, gemm, gemm};
  }

 private:
  bool capturing_ = false;
  std::unique_ptr<Device> host_;
  std::string id_;
  double ms_;
  int count_;
  std::string grave_;
  std::filesystem::path context_;
  int launches_ = 0;
};

}  // namespace

Platform open_cards(const Setup& setup) {
  std::vector<std::string> cards;
  std::istringstream list(variable("FAULTY_CARDS"));
  for (std::string card; std::getline(list, card, ',');) cards.push_back(card);
  if (cards.empty()) return open_host_platform(setup);
  if (setup.device >= std::ssize(cards)) throw CannotRun("there is no such card");
  Platform platform = open_host_platform({});
  platform.device = std::make_unique<PretendedCard>(std::move(platform.device), cards[setup.device],
                                                    static_cast<int>(cards.size()));
  return platform;
}

}  // namespace convwatch::test
