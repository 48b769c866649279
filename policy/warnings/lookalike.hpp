// Addresses that a reader could take for one another.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern::policy {

// From the faintest to the strongest.
enum class Likeness {
  none,
  other_ending,  // ana@example.net for bo@example.org
  same_short,    // ana@other.test for ana@example.org
  same_name,     // ana.lund@other.test for ana.lund@example.org
  near_local,    // ana.lunt@example.org
  near_domain,   // bo@exampel.org, bo@example-billing.org
  twin,          // ana@exampel.org, ana@example.net
  embedded,      // bo@example.org.other.test
  confusable,    // bo@examp1e.org, or with a Cyrillic letter
};

struct Resemblance {
  Likeness likeness = Likeness::none;
  std::string_view address;
};

// Addresses that the owner would recognise. The views must outlive this.
class FamiliarAddresses {
 public:
  void add(std::string_view address);
  Resemblance nearest(std::string_view address) const;
  // Whether one of them is at the same registered domain.
  bool has_site_of(std::string_view address) const;

  struct Parts {
    std::string_view address;
    std::string_view local;  // Without its plus-tag.
    std::string_view site;   // The domain that was registered: no subdomains.
    std::string_view name;   // The site's first label.
    std::string site_shape;  // How the site looks.
  };

 private:
  std::vector<Parts> entries_;
};

// The address with its domain in Unicode.
std::string readable_address(std::string_view address);
// Whether one label of the address has both Latin letters and Greek, Cyrillic or Armenian ones.
bool mixes_scripts(std::string_view address);

}  // namespace postern::policy
