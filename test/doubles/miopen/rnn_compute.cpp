#include "test/doubles/miopen/rnn_compute.h"

#include <algorithm>
#include <cmath>

namespace miopen_double {
namespace {

// A value that remembers how it was made, so that the gradients follow from the forward pass alone.
class Tape {
 public:
  using Id = std::size_t;
  struct Term {
    Id of;
    double slope;
  };

  Id add(double value, const std::vector<Term>& terms = {}) {
    values_.push_back(value);
    terms_.insert(terms_.end(), terms.begin(), terms.end());
    ends_.push_back(terms_.size());
    return values_.size() - 1;
  }

  std::vector<Id> add_all(const Values& values) {
    std::vector<Id> ids;
    for (const double value : values) ids.push_back(add(value));
    return ids;
  }

  Id sum(Id a, Id b) { return add(values_[a] + values_[b], {{a, 1}, {b, 1}}); }
  Id difference(Id a, Id b) { return add(values_[a] - values_[b], {{a, 1}, {b, -1}}); }
  Id product(Id a, Id b) { return add(values_[a] * values_[b], {{a, values_[b]}, {b, values_[a]}}); }
  Id relu(Id a) { return values_[a] > 0 ? add(values_[a], {{a, 1}}) : add(0); }

  Id tanh(Id a) {
    const double value = std::tanh(values_[a]);
    return add(value, {{a, 1 - value * value}});
  }

  Id sigmoid(Id a) {
    const double value = 1 / (1 + std::exp(-values_[a]));
    return add(value, {{a, value * (1 - value)}});
  }

  Id dot(const Id* a, const Id* b, std::size_t size) {
    double value = 0;
    for (std::size_t i = 0; i < size; ++i) {
      value += values_[a[i]] * values_[b[i]];
      terms_.push_back({a[i], values_[b[i]]});
      terms_.push_back({b[i], values_[a[i]]});
    }
    return add(value);
  }

  const Values& values() const { return values_; }

  // From the gradients of the results to those of all values.
  void propagate(Values& gradients) const {
    for (Id id = values_.size() - 1; id > 0; --id) {
      for (std::size_t i = ends_[id - 1]; i < ends_[id]; ++i)
        gradients[terms_[i].of] += terms_[i].slope * gradients[id];
    }
  }

 private:
  Values values_;
  std::vector<Term> terms_;
  std::vector<std::size_t> ends_;  // of each value's terms
};

using Ids = std::vector<Tape::Id>;

Values pick(const Values& all, const Ids& ids) {
  Values picked;
  for (const Tape::Id id : ids) picked.push_back(all[id]);
  return picked;
}

// One step of one sequence, which replaces its states.
void step(Tape& t, const RnnLayout& layout, const Ids& w, std::size_t unit, const Tape::Id* x, Tape::Id* h,
          Tape::Id* c) {
  const Ids before(h, h + layout.hidden);
  for (std::size_t j = 0; j < layout.hidden; ++j) {
    const auto side = [&](std::size_t id) {
      const bool is_input = id < layout.gates();
      const std::size_t columns = is_input ? layout.input_of(unit / layout.ways) : layout.hidden;
      const Tape::Id product =
          t.dot(&w[layout.matrix_at(unit, id) + j * columns], is_input ? x : before.data(), columns);
      return layout.bias ? t.sum(product, w[layout.bias_at(unit, id) + j]) : product;
    };
    const auto gate = [&](std::size_t id) { return t.sum(side(id), side(layout.gates() + id)); };
    if (layout.mode == kLstm) {  // input, forget, output, candidate
      c[j] = t.sum(t.product(t.sigmoid(gate(1)), c[j]), t.product(t.sigmoid(gate(0)), t.tanh(gate(3))));
      h[j] = t.product(t.sigmoid(gate(2)), t.tanh(c[j]));
    } else if (layout.mode == kGru) {  // update, reset, candidate
      const Tape::Id candidate = t.tanh(t.sum(side(2), t.product(t.sigmoid(gate(1)), side(5))));
      h[j] = t.sum(candidate, t.product(t.sigmoid(gate(0)), t.difference(before[j], candidate)));
    } else {
      h[j] = layout.mode == kTanh ? t.tanh(gate(0)) : t.relu(gate(0));
    }
  }
}

}  // namespace

RnnResults compute_rnn(const RnnLayout& layout, const std::vector<std::size_t>& batches,
                       const Values& weights, const RnnEnd& in, const RnnEnd* dy) {
  Tape tape;
  const Ids w = tape.add_all(weights), x = tape.add_all(in.data), hx = tape.add_all(in.h),
            cx = tape.add_all(in.c);
  std::vector<std::size_t> first_rows{0};
  for (const std::size_t batch : batches) first_rows.push_back(first_rows.back() + batch);

  Ids data = x, h = hx, c = cx;
  for (std::size_t layer = 0; layer < layout.layers; ++layer) {
    Ids out(first_rows.back() * layout.ways * layout.hidden);
    for (std::size_t way = 0; way < layout.ways; ++way) {
      const std::size_t unit = layer * layout.ways + way;
      for (std::size_t i = 0; i < batches.size(); ++i) {
        const std::size_t time = way == 0 ? i : batches.size() - 1 - i;
        for (std::size_t n = 0; n < batches[time]; ++n) {
          const std::size_t row = first_rows[time] + n, state = (unit * batches[0] + n) * layout.hidden;
          step(tape, layout, w, unit, &data[row * layout.input_of(layer)], &h[state],
               c.empty() ? nullptr : &c[state]);
          std::copy_n(&h[state], layout.hidden, &out[(row * layout.ways + way) * layout.hidden]);
        }
      }
    }
    data = std::move(out);
  }
  RnnResults results{.y = {pick(tape.values(), data), pick(tape.values(), h), pick(tape.values(), c)}};
  if (dy == nullptr) return results;

  Values gradients(tape.values().size());
  const auto seed = [&](const Ids& ids, const Values& values) {
    for (std::size_t i = 0; i < ids.size(); ++i) gradients[ids[i]] += values[i];
  };
  seed(data, dy->data);
  seed(h, dy->h);
  seed(c, dy->c);
  tape.propagate(gradients);
  results.dx = {pick(gradients, x), pick(gradients, hx), pick(gradients, cx)};
  results.dw = pick(gradients, w);
  return results;
}

}  // namespace miopen_double
