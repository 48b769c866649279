// Outlook's .msg files ([MS-OXMSG]), from strangers, in the form that an attached mail has.
#include "connectors/mime/people.hpp"
#include "connectors/mime/reader/office/formats.hpp"
#include "connectors/mime/reader/office/rtf.hpp"
#include "connectors/mime/reader/text/charset.hpp"
#include "policy/values/time.hpp"

namespace postern::mime::office {
namespace {

// The properties of the message, of a recipient or of an attachment. Their tags are in
// [MS-OXPROPS].
class Properties {
 public:
  Properties(Archive& archive, std::string folder, std::string charset)
      : archive_(archive),
        folder_(std::move(folder)),
        charset_(std::move(charset)),
        fixed_(archive.read(folder_ + "__properties_version1.0").value_or("")) {}

  // Section 2.4: a header, and then 16 bytes for each value of fixed size.
  std::optional<std::uint64_t> number(std::uint32_t tag) const {
    const std::string_view fixed = fixed_;
    for (std::size_t at = folder_.empty() ? 32 : 8; at + 16 <= fixed.size(); at += 16) {
      const bool is_time = (tag & 0xFFFF) == 0x40;
      if (little_endian(fixed.substr(at, 4)) == tag)
        return little_endian(fixed.substr(at + 8, is_time ? 8 : 4));
    }
    return std::nullopt;
  }

  std::optional<std::string> stream(std::string_view id, std::string_view type) {
    return archive_.read(cat(folder_, "__substg1.0_", id, type));
  }

  // The first of these that is not empty.
  std::string text(std::initializer_list<std::string_view> ids) {
    for (const auto id : ids) {
      const auto wide = stream(id, "001F");
      // The mark keeps short text from being taken for another charset.
      auto value = wide ? to_utf8("\xFF\xFE" + *wide, "")
                        : to_utf8(stream(id, "001E").value_or(""), charset_);
      value.resize(std::min(value.find('\0'), value.size()));
      if (!value.empty()) return value;
    }
    return "";
  }

  Contact person(std::initializer_list<std::string_view> names,
                 std::initializer_list<std::string_view> addresses) {
    Contact contact{text(names), text(addresses)};
    // Exchange's own addresses are paths in its directory.
    if (contact.address.find('@') == npos || contact.address == contact.name)
      contact.address.clear();
    return contact;
  }

 private:
  Archive& archive_;
  std::string folder_, charset_, fixed_;
};

enum Tag : std::uint32_t {
  kSubmitTime = 0x00390040,
  kRecipientType = 0x0C150003,
  kDeliveryTime = 0x0E060040,
  kInternetCodePage = 0x3FDE0003,
  kMessageCodePage = 0x3FFD0003,
};

std::string date_of(const Properties& message) {
  // A FILETIME counts tenths of a microsecond from 1601.
  constexpr std::int64_t kSecondsTo1970 = 11'644'473'600, kYear10000 = 253'402'300'800;
  const auto ticks =
      message.number(kSubmitTime).value_or(message.number(kDeliveryTime).value_or(0));
  const auto seconds = static_cast<std::int64_t>(ticks / 10'000'000) - kSecondsTo1970;
  return seconds > 0 && seconds < kYear10000 ? rfc3339(from_unix(seconds)) : "";
}

std::string header_of(Archive& archive, Properties& message, const std::string& charset,
                      Notes& notes) {
  constexpr std::size_t kLongestField = 8000;
  std::vector<Contact> to, cc;
  Strings files;
  for (const auto& name : archive.names()) {
    if (name.starts_with("__recip_version1.0_")) {
      Properties recipient(archive, name + '/', charset);
      const auto type = recipient.number(kRecipientType).value_or(1) & 0xF;
      if (type == 1 || type == 2)
        (type == 1 ? to : cc).push_back(recipient.person({"3001"}, {"39FE", "3003"}));
    } else if (name.starts_with("__attach_version1.0_")) {
      files.push_back(Properties(archive, name + '/', charset).text({"3707", "3704", "3001"}));
      notes.add("The files inside this message cannot be opened here. Ask the owner to open them.");
    }
  }
  std::string out;
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) out += cat(name, ": ", visible_line(value, kLongestField, notes), '\n');
  };
  add("From",
      describe_people({message.person({"0042", "0C1A"}, {"5D02", "5D01", "0065", "0C1F"})}));
  add("To", to.empty() ? message.text({"0E04"}) : describe_people(to));
  add("Cc", cc.empty() ? message.text({"0E03"}) : describe_people(cc));
  add("Date", date_of(message));
  add("Subject", message.text({"0037"}));
  for (const auto& file : files) add("Attachment", file);
  return out + '\n';
}

std::string html_entity(std::string_view html, std::string_view charset) {
  return cat("Content-Type: text/html", charset.empty() ? "" : "; charset=", charset, "\r\n\r\n",
             html.substr(0, html.find_last_not_of('\0') + 1));
}

}  // namespace

OutlookMail read_outlook(Archive& archive, Notes& notes) {
  const Properties pages(archive, "", "");
  const auto charset_in = [&](Tag tag) {
    const auto page = pages.number(tag);
    return page ? charset_of(static_cast<std::int64_t>(*page)) : "";
  };
  const auto html_charset = charset_in(kInternetCodePage);
  const auto charset = pages.number(kMessageCodePage) ? charset_in(kMessageCodePage) : html_charset;
  Properties message(archive, "", charset);
  auto header = header_of(archive, message, charset, notes);

  // Outlook shows the richest body, so the others may say anything.
  if (const auto html = message.stream("1013", "0102").value_or(""); !html.empty())
    return {header, html_entity(html, html_charset)};
  if (const auto html = message.text({"1013"}); !html.empty())
    return {header, html_entity(html, "utf-8")};
  const auto rich = read_rich_text(message.stream("1009", "0102").value_or(""), notes);
  if (rich && rich->is_html) return {header, html_entity(rich->content, "utf-8")};
  const auto body = visible_text(rich ? rich->content : message.text({"1000"}), notes);
  if (trim(body).empty())
    notes.add("The message has no body that can be read. It may be signed or encrypted.");
  return {header.append(trim(body))};
}

}  // namespace postern::mime::office
