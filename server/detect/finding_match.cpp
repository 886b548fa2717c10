#include "server/detect/finding_match.h"

#include <algorithm>
#include <map>

namespace convwatch::server {
namespace {

// The findings and rows of one series and kind.
struct Bucket {
  std::vector<std::size_t> updates;
  std::vector<const FindingRow*> rows;
};

class Matcher {
 public:
  Matcher(std::span<const FindingUpdate> updates, const Timeline& timeline)
      : updates_(updates), timeline_(timeline), matches_(updates.size()) {}

  void match(Bucket& bucket) {
    std::ranges::sort(bucket.rows, {}, [&](const FindingRow* row) {
      return std::tuple(row->withdrawn, !row->triage, rank(row->anchor), row->id);
    });
    std::ranges::sort(bucket.updates, std::greater(),
                      [&](std::size_t i) { return rank(updates_[i].finding.first_bad); });

    // A ruling stays with the latest change that was in force at the build that was ruled on.
    pair_up(bucket, [&](const FindingRow& row, const Finding& found) {
      return row.triage && !row.withdrawn && covers(found, row.anchor) && !stood_beside(bucket, row, found);
    });
    pair_up(bucket, [&](const FindingRow& row, const Finding& found) {
      return found.first_bad == row.finding.first_bad || (row.withdrawn && found.first_bad == row.anchor);
    });
    pair_up(bucket, [&](const FindingRow& row, const Finding& found) {
      return !row.withdrawn && begins_by(row.finding, found.raised_at) &&
             begins_by(found, row.finding.raised_at);
    });
  }

  std::vector<const FindingRow*> take() { return std::move(matches_); }

 private:
  std::size_t rank(BuildId build) const { return timeline_.rank(build); }

  bool covers(const Finding& finding, BuildId build) const {
    return rank(finding.first_bad) <= rank(build) &&
           (!finding.fixed_at || rank(build) < rank(*finding.fixed_at));
  }

  bool begins_by(const Finding& finding, BuildId build) const {
    return !finding.last_good || rank(*finding.last_good) <= rank(build);
  }

  // Whether `found` was already known as another change, in force at the same time as the row's.
  bool stood_beside(const Bucket& bucket, const FindingRow& row, const Finding& found) const {
    return std::ranges::any_of(bucket.rows, [&](const FindingRow* other) {
      return other != &row && !other->withdrawn && other->finding.first_bad == found.first_bad &&
             covers(other->finding, row.anchor);
    });
  }

  template <class Fits>
  void pair_up(const Bucket& bucket, Fits fits) {
    for (const FindingRow* row : bucket.rows) {
      if (std::ranges::any_of(bucket.updates, [&](std::size_t i) { return matches_[i] == row; })) continue;
      const auto found = std::ranges::find_if(bucket.updates, [&](std::size_t i) {
        return matches_[i] == nullptr && fits(*row, updates_[i].finding);
      });
      if (found != bucket.updates.end()) matches_[*found] = row;
    }
  }

  std::span<const FindingUpdate> updates_;
  const Timeline& timeline_;
  std::vector<const FindingRow*> matches_;
};

}  // namespace

std::vector<const FindingRow*> match_findings(std::span<const FindingUpdate> updates,
                                              std::span<const FindingRow> rows, const Timeline& timeline) {
  std::map<std::pair<Id, FindingKind>, Bucket> buckets;
  for (std::size_t i = 0; i < updates.size(); ++i) {
    buckets[{updates[i].series, updates[i].finding.kind}].updates.push_back(i);
  }
  for (const FindingRow& row : rows) {
    const auto bucket = buckets.find({row.series, row.finding.kind});
    if (bucket != buckets.end()) bucket->second.rows.push_back(&row);
  }
  Matcher matcher(updates, timeline);
  for (auto& [key, bucket] : buckets) matcher.match(bucket);
  return matcher.take();
}

}  // namespace convwatch::server
