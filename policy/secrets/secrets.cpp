// Replaces what the rules found, and every other copy of it. The text comes from strangers' mail.
#include "policy/secrets/secrets.hpp"

#include <unordered_set>

#include "policy/prose.hpp"
#include "policy/secrets/reading.hpp"
#include "policy/secrets/token.hpp"

namespace postern::policy {
namespace {

using secrets::Reading;
using secrets::Span;
using secrets::Token;

// The codes of one mail, known however a copy is grouped: 123 456 is 123456.
class Codes {
 public:
  Codes(const Reading& reading, const std::vector<Span>& spans) {
    Token token;
    for (const auto span : spans) {
      const auto text = reading.at(span);
      std::size_t at = 0;
      if (!next_token(text, at, text.size(), true, token) || token.span.size() != text.size()) {
        if (passwords_.size() < kMaxPasswords) passwords_.push_back(text);
        continue;
      }
      plain_.insert(token.plain);
      // G-123456 is typed without its letter.
      if (token.pattern.size() == 2 && token.pattern[1] >= '5' && token.pattern[0] <= '3') {
        plain_.insert(token.plain.substr(static_cast<std::size_t>(token.pattern[0] - '0')));
      }
    }
  }

  void add_copies(std::string_view text, std::vector<Span>& out) const {
    Token token;
    Token part;
    for (std::size_t at = 0; !plain_.empty() && next_token(text, at, text.size(), true, token);) {
      if (plain_.contains(token.plain)) out.push_back(token.span);
      for (const auto group : token.groups) {
        auto start = group.begin;
        next_token(text.substr(0, group.end), start, group.end, true, part);
        if (plain_.contains(part.plain)) out.push_back(group);
      }
    }
    for (const auto password : passwords_) {
      for (auto at = text.find(password); at != text.npos; at = text.find(password, at + 1)) {
        out.push_back({at, at + password.size()});
      }
    }
  }

 private:
  static constexpr std::size_t kMaxPasswords = 8;  // Each costs a pass over the text.
  std::unordered_set<std::string> plain_;
  std::vector<std::string_view> passwords_;
};

// Writes the prose out again, with marks for secrets and the other links back in their places.
class Writer {
 public:
  Writer(const Reading& reading, std::vector<Span> spans, const std::vector<bool>& secret_links,
         bool machine)
      : reading_(reading), codes_(reading, spans), spans_(std::move(spans)), machine_(machine) {
    codes_.add_copies(reading.prose(), spans_);
    std::ranges::sort(spans_, [](Span a, Span b) {
      return std::pair(a.begin, b.end) < std::pair(b.begin, a.end);
    });
    for (std::size_t i = 0; i < secret_links.size(); ++i) {
      if (secret_links[i]) links_.insert(without_scheme(reading.links()[i].target));
    }
  }

  // Parts are written in their order.
  std::string write(Span part) {
    const auto& links = reading_.links();
    std::string out;
    for (auto at = part.begin;;) {
      while (next_span_ < spans_.size() && spans_[next_span_].end <= at) ++next_span_;
      const auto code = next_span_ < spans_.size() ? spans_[next_span_].begin : part.end;
      const auto link = next_link_ < links.size() ? links[next_link_].at : part.end;
      const auto stop = std::max(at, std::min({code, link, part.end}));
      out += reading_.at({at, stop});
      if (stop >= part.end) return out;
      if (link == stop) {
        write_link(next_link_++, out);
        at = stop + 1;
      } else {
        at = spans_[next_span_].end;
        out += hide(reading_.at({stop, at}), kHiddenCode);
      }
    }
  }

  Strings take_hidden() { return std::move(hidden_); }

 private:
  std::string_view hide(std::string_view value, std::string_view mark) {
    if (seen_.insert(value).second) hidden_.emplace_back(value);
    return mark;
  }

  void write_link(std::size_t index, std::string& out) {
    const auto target = reading_.links()[index].target;
    // A link that carries a code is as good as the code.
    std::vector<Span> copies;
    codes_.add_copies(target, copies);
    if (!copies.empty() || links_.contains(without_scheme(target))) {
      out += hide(target, kHiddenLink);
      return;
    }
    std::size_t at = 0;
    if (machine_) {
      for (const auto part : find_opaque_parts(reading_, index)) {
        out += target.substr(at, part.begin - at);
        out += hide(target.substr(part.begin, part.size()), kHiddenCode);
        at = part.end;
      }
    }
    out += target.substr(at);
  }

  const Reading& reading_;
  Codes codes_;
  std::vector<Span> spans_;
  bool machine_;
  std::unordered_set<std::string_view> links_;
  std::size_t next_span_ = 0;
  std::size_t next_link_ = 0;
  std::unordered_set<std::string_view> seen_;
  Strings hidden_;
};

}  // namespace

Masked hide_secrets(std::string_view subject, std::string_view text, const Provenance& provenance) {
  const secrets::Sender sender(provenance);
  const Reading reading(subject, text, sender);
  auto codes = find_codes(reading);
  drop_mentions(reading, codes);
  for (const auto password : find_passwords(reading)) codes.push_back(password);
  const bool machine = is_from_strange_machine(reading);
  if (codes.empty() && machine) {
    codes = find_lone_codes(reading);
    drop_mentions(reading, codes);
  }
  const auto links = judge_links(reading);
  const bool found = !codes.empty() || contains(links, true);
  Masked out{.security = found || sender.security || is_alert(reading)};
  if (!found && (links.empty() || !machine)) {
    return {std::string(subject), std::string(text), {}, out.security};
  }
  Writer writer(reading, std::move(codes), links, machine);
  out.subject = writer.write(reading.subject());
  out.text =
      writer.write({reading.subject().end + Reading::kDivider.size(), reading.prose().size()});
  out.hidden = writer.take_hidden();
  out.security = out.security || (!out.hidden.empty() && is_shaped_like_sign_in(reading));
  return out;
}

}  // namespace postern::policy
