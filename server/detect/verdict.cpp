#include "server/detect/verdict.h"

namespace convwatch::server {

Verdict verdict_of(const Course& course, const Arrival& arrival) {
  const BuildId build = arrival.build;
  if (course.raised_at != build && course.confirmed_at != build && course.lapsed_at != build)
    return Verdict::pass;
  if (course.dismissed_at && *course.dismissed_at < arrival.received) return Verdict::pass;
  if (!course.confirmed_at) return course.fixed_at || course.dismissed_at ? Verdict::pass : Verdict::suspect;
  const bool over = course.fixed_at && (course.fixed_at == build || course.fixed_by < arrival.run);
  return over ? Verdict::pass : Verdict::fail;
}

}  // namespace convwatch::server
