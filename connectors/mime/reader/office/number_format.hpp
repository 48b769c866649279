// A cell's number under its format (ECMA-376 part 1, sections 18.8.30 and 18.8.31).
#pragma once

#include <string>
#include <string_view>

namespace postern::mime::office {

class NumberFormat {
 public:
  NumberFormat() = default;
  explicit NumberFormat(std::string_view code);
  static NumberFormat built_in(int id);

  // Dates and times as in ISO 8601, whatever the sender's locale. Numbers are never rounded to
  // fewer digits than Excel keeps.
  std::string text_of(double value, bool from_1904) const;
  // Such a format as ";;;" shows nothing.
  bool hides_numbers() const { return hides_numbers_; }
  bool hides_text() const { return hides_text_; }

 private:
  bool date_ = false, time_ = false, elapsed_ = false, percent_ = false;
  bool hides_numbers_ = false, hides_text_ = false;
  std::size_t digits_ = 0;  // To which zeros fill a whole number, as in a postcode.
  std::string currency_;
};

}  // namespace postern::mime::office
