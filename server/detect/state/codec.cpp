// A saved state is its fields in order, integers as varints and reals as little-endian IEEE 754.
#include "server/detect/state/codec.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <type_traits>
#include <utility>

#include "server/detect/hash.h"

namespace convwatch::server {
namespace {

constexpr std::uint32_t kStateVersion = 4;

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

// One list of fields for each type serves both directions.
void fields(auto& io, Is<Solver> auto& v) {
  io(v.id, v.name, v.config);
}
void fields(auto& io, Is<NumericalError> auto& v) {
  io(v.metric, v.value);
}
void fields(auto& io, Is<Snapshot> auto& v) {
  io(v.status, v.time_ms, v.solver, v.error);
}
void fields(auto& io, Is<Finding> auto& v) {
  io(v.kind, v.first_bad, v.last_good, v.raised_at, v.confirmed_at, v.fixed_at, v.onset, v.ratio, v.before,
     v.after, v.now, v.now_since, v.changed_at);
}
void fields(auto& io, Is<History> auto& v) {
  io(v.readings, v.carried, v.tied, v.gap);
}
void fields(auto& io, Is<Mark> auto& v) {
  io(v.device, v.value, v.build);
}
void fields(auto& io, Is<TimeFinding> auto& v) {
  io(v.finding, v.before, v.after, v.present, v.told, v.good, v.rise, v.good_builds);
}
void fields(auto& io, Is<TimeState> auto& v) {
  io(v.history, v.suspect, v.slowdowns, v.gains, v.latest, v.former);
}
void fields(auto& io, Is<WrongCandidates> auto& v) {
  io(v.finding, v.solvers);
}
void fields(auto& io, Is<CardIndex::Layer> auto& v) {
  io(v.series, v.offset, v.strayed);
}
void fields(auto& io, Is<CardIndex> auto& v) {
  io(v.device, v.track, v.index, v.layers);
}
void fields(auto& io, Is<StepRun::Layer> auto& v) {
  io(v.series, v.count, v.time_ms);
}
void fields(auto& io, Is<KeptRun> auto& v) {
  io(v.reading, v.layers);
}
void fields(auto& io, Is<StepState> auto& v) {
  io(v.cards, v.tracks, v.times, v.runs);
}
void fields(auto& io, Is<RatchetState::Open> auto& v) {
  io(v.finding, v.good_level);
}
void fields(auto& io, Is<RatchetState> auto& v) {
  io(v.level, v.points, v.better_builds, v.last_build, v.open);
}
void fields(auto& io, Is<SeriesState> auto& v) {
  io(v.last_good, v.good, v.wrong, v.conditions, v.candidates, v.times, v.spread, v.dissent, v.pick);
  for (auto& ratchet : v.errors) io(ratchet);
}

// The bits of a reading's first byte, above its two for the runs.
enum ReadingBit : std::uint8_t {
  kShared = 4,
  kNewSolver = 8,
  kCorrected = 16,
  kBlamed = 32,
  kMeasured = 64,
  kOwnValue = 128
};
static_assert(Reading::kMostRuns < kShared);

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

class Writer {
 public:
  std::string bytes;

  void operator()(const auto&... values) { (put(values), ...); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::floating_point<T>) {
      const auto bits = std::bit_cast<BitsOf<T>>(value);
      for (std::size_t i = 0; i < sizeof(T); ++i) bytes.push_back(static_cast<char>(bits >> (8 * i)));
    } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
      auto rest = static_cast<std::uint64_t>(value);
      for (; rest >= 0x80; rest >>= 7) bytes.push_back(static_cast<char>(rest | 0x80));
      bytes.push_back(static_cast<char>(rest));
    } else {
      fields(*this, value);
    }
  }

  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class T>
  void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values) put(value);
  }

  // Readings are most of a state. Neighbours have close ids, and a card is spelt out only once.
  void put(const Reading& reading) {
    const bool measured = reading.ms > 0;
    const bool own_value = !measured || reading.value != std::log(reading.ms);
    bytes.push_back(static_cast<char>(reading.runs | (reading.shared ? kShared : 0) |
                                      (reading.new_solver ? kNewSolver : 0) |
                                      (reading.corrected ? kCorrected : 0) | (reading.blamed ? kBlamed : 0) |
                                      (measured ? kMeasured : 0) | (own_value ? kOwnValue : 0)));
    (*this)(reading.spread, reading.build ^ std::exchange(build_, reading.build));
    const auto card = std::ranges::find(cards_, reading.device);
    put(card - cards_.begin());
    if (card == cards_.end()) put(cards_.emplace_back(reading.device));
    if (measured) put(reading.ms);
    if (own_value) put(static_cast<float>(reading.value));
  }

  BuildId build_ = 0;
  std::vector<std::uint32_t> cards_;
};

// After a fault it reads zeros, and complete() is false.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }
  bool complete() const { return !damaged_ && rest_.empty(); }

 private:
  std::uint64_t byte() {
    damaged_ = damaged_ || rest_.empty();
    if (damaged_) return 0;
    const auto value = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 0x7f) << shift;
      if (next < 0x80) break;
    }
    return value;
  }

  std::size_t below(std::size_t limit) {
    const std::uint64_t value = varint();
    damaged_ = damaged_ || value >= limit;
    return damaged_ ? 0 : value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::floating_point<T>) {
      std::uint64_t bits = 0;
      for (std::size_t i = 0; i < sizeof(T); ++i) bits |= byte() << (8 * i);
      value = std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(below(names_of(T{}).size()));
    } else if constexpr (std::integral<T>) {
      value = static_cast<T>(varint());
    } else {
      fields(*this, value);
    }
  }

  void get(std::string& text) {
    const std::size_t size = below(rest_.size());
    text = rest_.substr(0, size);
    rest_.remove_prefix(text.size());
  }

  template <class T>
  void get(std::optional<T>& value) {
    if (below(2) == 1) get(value.emplace());
  }

  template <class T>
  void get(std::vector<T>& values) {
    values.resize(below(rest_.size()));
    for (T& value : values) get(value);
  }

  void get(Reading& reading) {
    const std::uint64_t bits = byte();
    reading.runs = bits % kShared;
    reading.shared = (bits & kShared) != 0;
    reading.new_solver = (bits & kNewSolver) != 0;
    reading.corrected = (bits & kCorrected) != 0;
    reading.blamed = (bits & kBlamed) != 0;
    get(reading.spread);
    reading.build = build_ ^= static_cast<BuildId>(varint());
    const std::size_t card = below(cards_.size() + 1);
    if (card == cards_.size()) get(cards_.emplace_back());
    reading.device = cards_[card];
    if ((bits & kMeasured) != 0) get(reading.ms);
    float value = 0;
    if ((bits & kOwnValue) != 0) get(value);
    reading.value = (bits & kOwnValue) != 0 ? value : std::log(reading.ms);
  }

  std::string_view rest_;
  bool damaged_ = false;
  BuildId build_ = 0;
  std::vector<std::uint32_t> cards_;
};

constexpr std::size_t kChecksumBytes = sizeof(std::uint32_t);

std::string checksum_of(std::string_view content) {
  const std::uint32_t hash = hash_bytes(content);
  std::string bytes;
  for (std::size_t i = 0; i < kChecksumBytes; ++i) bytes.push_back(static_cast<char>(hash >> (8 * i)));
  return bytes;
}

std::string write(const auto& state) {
  Writer writer;
  writer(kStateVersion, state);
  writer.bytes += checksum_of(writer.bytes);
  return std::move(writer.bytes);
}

bool read(std::string_view bytes, auto& state) {
  const std::string_view content = bytes.substr(0, bytes.size() - std::min(bytes.size(), kChecksumBytes));
  if (!bytes.ends_with(checksum_of(content))) return false;
  Reader reader(content);
  std::uint32_t version = 0;
  reader(version);
  if (version != kStateVersion) return false;
  reader(state);
  return reader.complete();
}

}  // namespace

std::string encode(const SeriesState& state) {
  return write(state);
}

std::string encode(const StepState& state) {
  return write(state);
}

bool decode(std::string_view bytes, SeriesState& state) {
  return read(bytes, state);
}

bool decode(std::string_view bytes, StepState& state) {
  return read(bytes, state);
}

}  // namespace convwatch::server
