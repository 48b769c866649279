// Office, OpenDocument and Outlook files. A fuzzer seldom gets through deflate, so most of these
// take the XML and pack it themselves.
#include <zlib.h>

#include "connectors/mime/reader/office/archive.hpp"
#include "connectors/mime/reader/office/read.hpp"
#include "connectors/mime/reader/office/rtf.hpp"
#include "connectors/mime/reader/text/charset.hpp"
#include "connectors/mime/wire/picture.hpp"
#include "tests/fuzz/support/fuzz.hpp"

namespace postern::fuzz {
namespace {

using namespace mime;

std::string two_bytes(std::size_t value) {
  return {static_cast<char>(value), static_cast<char>(value >> 8)};
}
std::string four_bytes(std::size_t value) { return two_bytes(value) + two_bytes(value >> 16); }

std::string stored_zip(const std::vector<std::pair<std::string, std::string>>& members) {
  std::string files, listing;
  for (const auto& [name, bytes] : members) {
    const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    const auto head =
        cat(two_bytes(10), std::string(8, '\0'), four_bytes(sum), four_bytes(bytes.size()),
            four_bytes(bytes.size()), four_bytes(name.size()));
    listing +=
        cat("PK\1\2", two_bytes(10), head, std::string(10, '\0'), four_bytes(files.size()), name);
    files += cat("PK\3\4", head, name, bytes);
  }
  return cat(files, listing, "PK\5\6", four_bytes(0), two_bytes(members.size()),
             two_bytes(members.size()), four_bytes(listing.size()), four_bytes(files.size()),
             two_bytes(0));
}

void document(std::string_view bytes) {
  const wire::AttachmentAnswer answer{.content = office::read_document(bytes)};
  require(wire::decode_attachment(wire::encode(answer).substr(sizeof(std::uint64_t))).has_value(),
          "the gateway takes the answer");
}

// One part stands for all that the main part relates to.
void open_xml(std::string_view text) {
  const auto related = [](std::initializer_list<const char*> types, const char* target) {
    std::string xml = "<Relationships>";
    for (const auto* type : types)
      xml += cat("<Relationship Id='", type, "' Type='", type, "' Target='", target, "'/>");
    return xml + "</Relationships>";
  };
  const auto more = related({"s", "styles", "numbering", "footnotes", "sharedStrings", "theme",
                             "slideLayout", "slideMaster", "notesSlide"},
                            "b");
  const auto main = take_field(text);
  document(stored_zip({{"_rels/.rels", related({"officeDocument"}, "a")},
                       {"_rels/a.rels", more},
                       {"_rels/b.rels", more},
                       {"a", main},
                       {"b", std::string(text)}}));
}

void open_document(std::string_view text) {
  document(stored_zip({{"mimetype", "application/vnd.oasis.opendocument.text"},
                       {"content.xml", std::string(text)}}));
}

void rich_text(std::string_view bytes) {
  try {
    Notes notes;
    const auto rich = office::read_rich_text(bytes, notes);
    require(!rich || is_utf8(rich->content), "rich text gives UTF-8");
  } catch (const office::Refusal& refusal) {
    require(is_line(refusal.what()), "a refusal is a note");
  }
}

void picture_answer(std::string_view bytes) {
  require_one_encoding(
      bytes, [](const Picture& picture) { return wire::encode(picture); }, wire::decode_picture);
}

}  // namespace

std::vector<Parser> parsers() {
  load_charsets();
  office::load_archives();
  return {
      {"file", document, "", stored_zip({{"mimetype", "text/plain"}})},
      {"word", open_xml, "",
       fields({"<w:document><w:body><w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan "
               "w:val='2'/></w:tcPr><w:p><w:pPr><w:numPr><w:numId w:val='1'/></w:numPr></w:pPr>"
               "<w:r><w:rPr><w:sz "
               "w:val='9'/></w:rPr><w:t>Hi</w:t></w:r></w:p></w:tc></w:tr></w:tbl></w:body></"
               "w:document>",
               "<b><w:num w:numId='1'/><w:abstractNum><w:lvl w:ilvl='0'><w:lvlText "
               "w:val='%1.'/></w:lvl></w:abstractNum></b>"})},
      {"excel", open_xml, "",
       fields(
           {"<workbook><sheets><sheet r:id='s'/></sheets></workbook>",
            "<b><numFmts><numFmt formatCode='[$x-1]d "
            "h'/></numFmts><cellXfs><xf/></cellXfs><cols><col min='1' max='1' hidden='1'/></cols>"
            "<si><t>_x0041_</t></si><sheetData><row><c r='B1'><v>9.5</v></c><c "
            "t='s'><v>0</v></c></row></sheetData></b>"})},
      {"powerpoint", open_xml, "",
       fields({"<p:presentation><p:sldIdLst><p:sldId r:id='s'/></p:sldIdLst></p:presentation>",
               "<b><p:cSld><p:spTree><p:sp><p:txBody><a:p><a:r><a:rPr><a:solidFill><a:srgbClr "
               "val='102030'><a:lumMod val='9'/></a:srgbClr>"
               "</a:solidFill></a:rPr><a:t>Hi</a:t></a:r></a:p></p:txBody></p:sp></p:spTree></"
               "p:cSld></b>"})},
      {"opendocument", open_document, "",
       "<a><office:body><office:text><table:table><table:table-row "
       "table:number-rows-repeated='2'><table:table-cell table:number-columns-repeated='2'>"
       "<text:list><text:list-item><text:p>Hi<text:s "
       "text:c='2'/></text:p></text:list-item></text:list></table:table-cell></table:table-row></"
       "table:table></office:text></office:body></a>"},
      {"rtf", rich_text, "",
       R"(........MELA....{\rtf1\ansicpg932\fromhtml1{\*\htmltag <p>}\'82\u8364?\bin1 x})"},
      {"packed-rtf", rich_text, "", "........LZFu....\x05\x01\x09x\x0D\xB1"},
      {"picture-answer", picture_answer, "",
       wire::encode(Picture{"\xFF\xD8\xFF", 1, 1}).substr(sizeof(std::uint64_t))},
  };
}

}  // namespace postern::fuzz
