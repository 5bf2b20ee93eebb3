// A limit of a converter: the simplest conditions that tell what has failed from what has passed.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "verify/adapt/converter.h"
#include "verify/adapt/description.h"

namespace regraft::adapt {

struct Condition {
  enum class Relation : std::uint8_t { Is, Above, Below };

  bool holds_for(const Description& description) const;
  std::string text() const;

  std::string subject;
  Relation relation = Relation::Is;
  std::string guard;       ///< For `Is`.
  std::int64_t bound = 0;  ///< For the others. It does not hold at the bound itself.
};

class Limit {
 public:
  /// `example` is a model of its own, for which the converter has given `answer`. Without
  /// conditions, the limit is on all that has the description's structure.
  Limit(Description description, Example example, Answer answer,
        std::vector<Condition> conditions = {});

  const std::string& structure() const { return failing_.front().structure; }
  bool is_for_any_op() const { return structure() == kAnyOp; }
  bool is_on_neighbours() const { return failing_.front().lines.size() > 1; }
  const std::vector<Condition>& conditions() const { return conditions_; }
  const std::vector<Description>& failing() const { return failing_; }
  bool covers(const Description& description) const;

  /// The first model that showed it, the smallest, and the answer for that.
  const Example& example() const { return example_; }
  const Example& smallest() const { return smallest_; }
  const Answer& answer() const { return answer_; }
  void offer_smallest(const Example& example, const Answer& answer);

  /// Chooses the conditions anew. Each of `passing` has the limit's structure.
  void generalize(std::span<const Description> passing);
  /// Widens the limit to this too, unless that takes more conditions: it then has another cause.
  bool absorb(const Description& failing, std::span<const Description> passing);
  /// Narrows it to the very shapes that have failed. False if that changes nothing.
  bool specialize();

  /// In how many ways it differs from all that have failed.
  std::size_t novelty_of(const Description& description) const;

  /// `Pad where mode == "reflect"`
  std::string summary() const;
  /// `Refused 2 such models, while 1 other passed (exit code 1).`
  std::string evidence() const;
  /// As an entry of `supports`, with a comment. Empty if no pattern can say it.
  std::string entry() const;

 private:
  std::vector<std::string> guards() const;

  std::vector<Description> failing_;
  std::vector<Condition> conditions_;
  std::size_t passing_count_ = 0;
  bool is_specialized_ = false;
  Example example_, smallest_;
  Answer answer_;
};

}  // namespace regraft::adapt
