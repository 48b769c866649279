// The message is a stranger's. Which parts are attachments depends on their headers alone, so that
// a skeleton lists the same ones as the whole message.
#include "connectors/mime/reader/content.hpp"

#include <array>

#include "connectors/mime/reader/containers.hpp"
#include "connectors/mime/reader/html/html.hpp"
#include "connectors/mime/reader/html/twin.hpp"
#include "connectors/mime/reader/text/armour.hpp"
#include "connectors/mime/reader/text/charset.hpp"
#include "connectors/mime/wire/wire.hpp"
#include "policy/values/unicode.hpp"

namespace postern::mime {
namespace {

constexpr std::string_view kBinary = "application/octet-stream";
constexpr std::string_view kSigned = "This message is signed. The signature was not checked.";
constexpr std::string_view kPartlySigned =
    "Only the marked part of this message is signed. The signature was not checked.";

struct FileKind {
  std::string_view extension;
  std::string_view type;
};
constexpr auto kFileKinds = std::to_array<FileKind>({
    {".txt", "text/plain"},      {".log", "text/plain"},      {".patch", "text/plain"},
    {".diff", "text/plain"},     {".md", "text/markdown"},    {".csv", "text/csv"},
    {".html", "text/html"},      {".htm", "text/html"},       {".ics", "text/calendar"},
    {".vcf", "text/vcard"},      {".xml", "application/xml"}, {".json", "application/json"},
    {".eml", "message/rfc822"},  {".pdf", "application/pdf"}, {".png", "image/png"},
    {".jpg", "image/jpeg"},      {".jpeg", "image/jpeg"},     {".gif", "image/gif"},
    {".zip", "application/zip"},
});

std::string filename_of(const Part& part, std::string_view charset) {
  auto name = parameter(part.disposition, "filename", charset);
  return name.empty() ? parameter(part.content_type, "name", charset) : name;
}

// A name that is safe to show and to save under: no folders, and never empty.
std::string shown_filename(std::string_view name, const Attachment& about, Notes& notes) {
  auto shown = visible_line(name, 255, notes);
  if (shown.substr(std::min<std::size_t>(1, shown.size()), 2) == ":\\") {
    shown.erase(0, shown.rfind('\\') + 1);
  }
  std::ranges::replace_if(shown, [](char c) { return c == '/' || c == '\\'; }, '_');
  if (shown.find_first_not_of('.') != npos) return shown;
  const auto* kind =
      std::ranges::find_if(kFileKinds, [&](auto& each) { return each.type == about.content_type; });
  return cat("part-", about.id, kind == kFileKinds.end() ? "" : kind->extension);
}

// Empty unless it could be written into a header as it is.
std::string content_id_of(const Part& part) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~' && c != '<' && c != '>'; };
  return part.content_id.size() <= 200 && std::ranges::all_of(part.content_id, is_plain)
             ? part.content_id
             : "";
}

bool is_body(const Part& part) {
  const bool text = part.type == "text/plain" || part.type == "text/html" ||
                    part.type == "message/delivery-status";
  if (!text || istarts_with(part.disposition, "attachment")) return false;
  // Some programs give the first part a name, though it is the text.
  const bool first = part.id.find_first_not_of("1.") == npos;
  return filename_of(part, "").empty() || (first && istarts_with(part.disposition, "inline"));
}

bool has_html(const Part& part) {
  return (part.type == "text/html" && is_body(part)) ||
         std::ranges::any_of(part.children, has_html);
}

// The text in UTF-8. A wrapper's charset counts last, and never against valid UTF-8, since the
// program that wrapped the part may not have written it.
std::string decoded(std::string_view bytes, std::string_view type, const Part& part) {
  auto charset = parameter(part.content_type, "charset");
  if (type == "text/html" && (charset.empty() || iequals(charset, "us-ascii"))) {
    charset = html_charset(bytes);
  }
  if (charset.empty() && !part.wrapper_charset.empty() && !is_utf8(bytes)) {
    charset = part.wrapper_charset;
  }
  return to_utf8(bytes, charset);
}

std::string decoded(const Part& part) { return decoded(part.bytes(), part.type, part); }

// Whether the alternatives are a plain text and HTML that shows just the same.
bool are_twins(const std::vector<Part>& parts) {
  return parts.size() == 2 && parts[0].type == "text/plain" && parts[1].type == "text/html" &&
         is_body(parts[0]) && is_body(parts[1]) && is_twin(decoded(parts[1]), decoded(parts[0]));
}

bool is_picture(const Attachment& file) {
  return file.content_type.starts_with("image/") ||
         (file.content_type == kBinary && type_by_name(file.filename).starts_with("image/"));
}

bool is_signature(const Part& part) {
  return part.type.ends_with("pkcs7-signature") || part.type == "application/pgp-signature";
}

std::string_view without_blank_ends(std::string_view text) {
  const auto content = trim(text);
  if (content.empty()) return {};
  const auto first = static_cast<std::size_t>(content.data() - text.data());
  const auto line = text.rfind('\n', first) + 1;
  return text.substr(line, first + content.size() - line);
}

void append_paragraph(std::string& out, std::string_view text) {
  text = without_blank_ends(text);
  if (!out.empty() && !text.empty()) out += "\n\n";
  out += text;
}

std::string encrypted_note(std::string_view scheme) {
  return cat("This message is encrypted (", scheme, "). Postern has no key to read it.");
}

class Sorter {
 public:
  Sorter(Allowance allowance, Notes& notes) : allowance_(allowance), notes_(notes) {}

  Content sort(const Header& header, const std::string& holder, bool want_text) {
    const auto root = parse_parts(header, allowance_, holder);
    content_.has_html = has_html(root);
    content_.text = visit(root, want_text);
    if (trim(content_.text).empty()) content_.text = std::move(packed_text_);
    const auto bare = remove_armour(std::move(content_.text));
    if (bare.encrypted) notes_.add(encrypted_note("PGP"));
    if (bare.clear_signed) notes_.add(bare.partly ? kPartlySigned : kSigned);
    content_.text = without_blank_ends(bare.text);
    if (!content_.text.empty()) content_.text += '\n';
    cut_long_text(content_.text, notes_);
    for (auto& file : content_.enclosures) {
      file.about.embedded = is_picture(file.about) && pictures_.is_decoration(file.part);
    }
    return std::move(content_);
  }

 private:
  // Collects the part's attachments, and gives its text if that is wanted.
  std::string visit(const Part& part, bool want_text) {
    if (part.children.empty()) return visit_leaf(part, want_text);
    if (part.type == "multipart/alternative") return visit_alternatives(part, want_text);
    const bool is_signed = part.type == "multipart/signed";
    if (is_signed) notes_.add(kSigned);
    if (part.type == "multipart/encrypted") notes_.add(encrypted_note("PGP"));
    std::string text;
    for (const auto& child : part.children) {
      if (child.type == "application/pgp-encrypted" || (is_signed && is_signature(child))) continue;
      // RFC 2387: the other parts are resources of the first, and not shown beside it.
      if (part.type == "multipart/related" && !text.empty() && is_body(child)) {
        enclose(child);
      } else {
        append_paragraph(text, visit(child, want_text));
      }
    }
    return text;
  }

  // Mail programs show the HTML. A plain version that says something else is a place to hide words
  // from the owner, so it serves only where the HTML says the same, or nothing.
  std::string visit_alternatives(const Part& part, bool want_text) {
    if (want_text && are_twins(part.children)) return visit(part.children[0], true);
    const auto first_enclosure = content_.enclosures.size();
    std::string text;
    bool html_was_blank = false;
    for (const bool html : {true, false}) {
      for (auto child = part.children.rbegin(); child != part.children.rend(); ++child) {
        if (has_html(*child) != html || child->type == "text/watch-html" ||
            child->type == "text/x-amp-html") {
          continue;
        }
        append_paragraph(text, visit(*child, want_text && text.empty()));
        html_was_blank = html ? text.empty() : html_was_blank;
      }
    }
    if (html_was_blank && !text.empty()) {
      notes_.add(
          "The HTML version shows no text. This is the plain version, which most mail programs "
          "hide.");
    }
    std::stable_sort(content_.enclosures.begin() + static_cast<std::ptrdiff_t>(first_enclosure),
                     content_.enclosures.end(),
                     [&](auto& a, auto& b) { return branch(a, part) < branch(b, part); });
    return text;
  }

  // The number of the child of `parent` in which the enclosure lies.
  static std::int64_t branch(const Enclosure& enclosure, const Part& parent) {
    const auto below =
        std::string_view(enclosure.about.id).substr(parent.id.empty() ? 0 : parent.id.size() + 1);
    return parse_integer(below.substr(0, below.find('.'))).value_or(0);
  }

  std::string visit_leaf(const Part& part, bool want_text) {
    if (is_body(part)) {
      if (content_.charset.empty()) content_.charset = parameter(part.content_type, "charset");
      if (content_.charset.empty()) content_.charset = part.wrapper_charset;
      if (!want_text) return {};
      if (part.omitted) notes_.add("A part of the text is too large to be shown.");
      return text_of(part.bytes(), part.type, part, notes_, &pictures_);
    }
    const auto name = lower(enclose(part).filename);
    if (part.type.ends_with("ms-tnef") || name == "winmail.dat") open_winmail(part, want_text);
    if (part.type.ends_with("pkcs7-mime") || name == "smime.p7m")
      return open_smime(part, want_text);
    return {};
  }

  const Attachment& enclose(const Part& part) {
    Attachment about{.id = part.id,
                     .content_type = part.type,
                     .size = part.size(),
                     .content_id = content_id_of(part)};
    about.filename = shown_filename(filename_of(part, content_.charset), about, notes_);
    return content_.enclosures.emplace_back(Enclosure{std::move(about), part}).about;
  }

  void open_winmail(const Part& part, bool want_text) {
    if (part.omitted) {
      notes_.add(cat("Attachment ", part.id, " holds files. Read it to list them."));
      return;
    }
    auto winmail = unpack_winmail(part.bytes());
    if (!winmail) return;
    if ((allowance_.parts += static_cast<int>(winmail->files.size())) > allowance_.most_parts) {
      throw Unreadable(cat("It has more than ", allowance_.most_parts, " parts."));
    }
    content_.enclosures.back().listed = winmail->files.empty();
    int number = 0;
    for (auto& file : winmail->files) {
      Attachment about{.id = cat(part.id, '.', ++number),
                       .content_type = media_type(file.content_type, type_by_name(file.filename)),
                       .size = file.bytes.size()};
      about.filename = shown_filename(file.filename, about, notes_);
      content_.enclosures.push_back({std::move(about), {}, std::move(file.bytes)});
    }
    if (!want_text) return;
    packed_text_ = winmail->html.empty() ? visible_text(winmail->text, notes_)
                                         : html_to_text(winmail->html, notes_);
  }

  // RFC 8551 section 3.2.
  std::string open_smime(const Part& part, bool want_text) {
    const auto kind = lower(parameter(part.content_type, "smime-type"));
    const auto inner = signed_content(part.bytes());
    if (!inner) {
      if (kind.empty() || kind.ends_with("enveloped-data")) notes_.add(encrypted_note("S/MIME"));
      if (kind == "signed-data" && part.omitted) {
        notes_.add(
            cat("The text and files are inside attachment ", part.id, ". Read it for them."));
      }
      return {};
    }
    notes_.add(kSigned);
    content_.enclosures.back().listed = false;

    allowance_.skeleton = false;
    return visit(parse_parts(split_header(*inner), allowance_, part.id), want_text);
  }

  Allowance allowance_;
  Notes& notes_;
  Content content_;
  Pictures pictures_;
  std::string packed_text_;  // From winmail.dat, whose text usually comes in a plain part too.
};

std::string html_in(const Part& part) {
  if (part.type == "text/html" && is_body(part)) return decoded(part);
  std::string html;
  for (const auto& child : part.children) {
    if (part.type == "multipart/alternative" && has_html(child)) html.clear();
    html += html_in(child);
  }
  return html;
}

void collect_verbatim(const Part& part, Content& content) {
  for (const auto& child : part.children) collect_verbatim(child, content);
  if (!part.children.empty()) return;
  if (part.type == "text/html" && part.disposition.empty() && is_body(part) &&
      !std::exchange(content.has_html, true))
    return;
  if (part.type != "text/plain" || !part.disposition.empty()) {
    content.enclosures.push_back(
        {{part.id, filename_of(part, ""), part.type, part.size(), false, content_id_of(part)},
         part});
    return;
  }
  const auto text = decoded(part);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') content.text += text[i];
  }
}

}  // namespace

Content clean_content(const Header& header, Allowance allowance, const std::string& holder,
                      bool want_text, Notes& notes) {
  return Sorter(allowance, notes).sort(header, holder, want_text);
}

Content verbatim_content(const Header& header, Allowance allowance) {
  Content content;
  collect_verbatim(parse_parts(header, allowance), content);
  // A card never shows less than is sent.
  if (content.text.size() > wire::kLongestText) {
    throw Unreadable(cat("Its text is longer than ", wire::kLongestText >> 20, " MiB."));
  }
  return content;
}

std::string html_body(const Header& header, Allowance allowance) {
  return html_in(parse_parts(header, allowance));
}

std::string text_of(std::string_view bytes, std::string_view type, const Part& part, Notes& notes,
                    Pictures* pictures) {
  if (type == "text/html") return html_to_text(decoded(bytes, type, part), notes, pictures);
  if (type == "text/calendar")
    return visible_text(decoded(unfold_calendar(bytes), type, part), notes);
  auto text = visible_text(decoded(bytes, type, part), notes);
  if (!iequals(parameter(part.content_type, "format"), "flowed")) return text;
  return unflow(text, iequals(parameter(part.content_type, "delsp"), "yes"));
}

std::string_view type_by_name(std::string_view filename) {
  const auto name = lower(filename);
  for (const auto& kind : kFileKinds) {
    if (name.ends_with(kind.extension)) return kind.type;
  }
  return kBinary;
}

}  // namespace postern::mime
