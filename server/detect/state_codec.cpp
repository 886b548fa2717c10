// The saved form of a Detector: its fields in order, integers as varints and reals as little-endian IEEE 754.
#include <bit>
#include <concepts>
#include <type_traits>

#include "server/detect/detector.h"
#include "server/detect/hash.h"
#include "server/detect/series_state.h"

namespace convwatch::server {
namespace {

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
     v.after);
}
void fields(auto& io, Is<Baseline> auto& v) {
  io(v.points, v.fresh);
}
void fields(auto& io, Is<Suspect> auto& v) {
  io(v.finding, v.points, v.runs, v.had_device);
}
void fields(auto& io, Is<OpenSlowdown> auto& v) {
  io(v.finding, v.good_level, v.device, v.rise, v.good_builds);
}
void fields(auto& io, Is<Anchor> auto& v) {
  io(v.level, v.points, v.device, v.build);
}
void fields(auto& io, Is<TimingState> auto& v) {
  io(v.baseline, v.anchor, v.spread, v.shared_builds, v.suspect, v.slowdowns, v.last_suspected, v.crept);
}
void fields(auto& io, Is<RatchetState::Open> auto& v) {
  io(v.finding, v.good_level);
}
void fields(auto& io, Is<RatchetState> auto& v) {
  io(v.level, v.points, v.better_builds, v.last_build, v.open);
}
void fields(auto& io, Is<SeriesState> auto& v) {
  io(v.last_good, v.good, v.wrong, v.conditions, v.wrong_candidates, v.timing, v.pick);
  for (auto& ratchet : v.errors) io(ratchet);
}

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

  // Neighbours have close ids and mostly the same card, so the bits that differ are few.
  void put(const TimePoint& point) {
    (*this)(point.build ^ previous_.build, point.time, point.device ^ previous_.device);
    previous_ = point;
  }

  TimePoint previous_;
};

// After a fault it reads zeros, and complete() is false.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }
  std::size_t remaining() const { return rest_.size(); }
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

  void get(TimePoint& point) {
    (*this)(point.build, point.time, point.device);
    point.build ^= previous_.build;
    point.device ^= previous_.device;
    previous_ = point;
  }

  std::string_view rest_;
  bool damaged_ = false;
  TimePoint previous_;
};

}  // namespace

std::string Detector::save() const {
  Writer writer;
  writer(kStateVersion, *state_);
  writer(hash_bytes(writer.bytes));
  return std::move(writer.bytes);
}

std::optional<Detector> Detector::load(std::string_view bytes) {
  Reader reader(bytes);
  std::uint32_t version = 0;
  reader(version);
  if (version != kStateVersion) return std::nullopt;
  Detector detector;
  reader(*detector.state_);
  const std::string_view content = bytes.substr(0, bytes.size() - reader.remaining());
  std::uint64_t checksum = 0;
  reader(checksum);
  if (!reader.complete() || checksum != hash_bytes(content)) return std::nullopt;
  return detector;
}

}  // namespace convwatch::server
