// Finds the format of a stranger's file by what it holds, never by its name or label.
#include "connectors/mime/reader/office/read.hpp"

#include "connectors/mime/reader/office/formats.hpp"
#include "connectors/mime/wire/picture.hpp"

namespace postern::mime::office {
namespace {

Refusal other_format(std::string_view kind, std::string_view extension) {
  return Refusal(cat("The file is in ", kind,
                     ", which Postern does not read. Ask the sender for a ", extension,
                     " or PDF file."));
}

void read_compound(Archive& archive, AttachmentContent& content, Notes& notes) {
  // [MS-OFFCRYPTO] section 2.3.4.4.
  if (archive.has("EncryptedPackage")) throw needs_password();
  if (archive.has("WordDocument")) throw other_format("Word's old binary format", ".docx");
  if (archive.has("Workbook") || archive.has("Book"))
    throw other_format("Excel's old binary format", ".xlsx");
  if (archive.has("PowerPoint Document"))
    throw other_format("PowerPoint's old binary format", ".pptx");
  if (!archive.has("__properties_version1.0")) return;
  auto mail = read_outlook(archive, notes);
  cut_long_text(mail.text, notes);
  if (mail.entity.size() > wire::kLongestText)
    throw beyond_limit(cat("its body is larger than ", wire::kLongestText >> 20, " MiB"));
  content = {{.content_type = std::string(wire::kOutlookType)},
             std::move(mail.entity),
             std::move(mail.text)};
}

// False if it is some other ZIP file.
bool transcribe(Archive& archive, Transcript& out) {
  Package package(archive, out.notes);
  if (archive.read("mimetype").value_or("").starts_with("application/vnd.oasis.opendocument.")) {
    if (archive.read("META-INF/manifest.xml").value_or("").find(":encryption-data") != npos)
      throw needs_password();
    read_opendocument(package, out);
    return true;
  }
  const auto path = package.target_of_type("", "officeDocument");
  if (path.empty()) return false;
  if (path.ends_with(".bin")) throw other_format("Excel's binary format", ".xlsx");
  const auto root = name_of(package.required(path));
  const auto read = root == "w:document"       ? read_word
                    : root == "workbook"       ? read_excel
                    : root == "p:presentation" ? read_powerpoint
                                               : nullptr;
  if (read != nullptr) read(package, path, out);
  return read != nullptr;
}

void read_zip(Archive& archive, AttachmentContent& content, Notes& notes) {
  Transcript out(notes);
  try {
    if (!transcribe(archive, out)) return;
  } catch (const Transcript::Full&) {
    notes.add(cat("The text is cut after ", wire::kLongestText >> 20, " MiB."));
  }
  content.text = out.finish();
  if (content.text->empty()) notes.add("The file holds no text.");
}

}  // namespace

AttachmentContent read_document(std::string_view bytes) {
  try {
    AttachmentContent content;
    Notes notes;
    Archive archive(bytes);
    (format_of(bytes) == FileFormat::zip ? read_zip : read_compound)(archive, content, notes);
    content.notes = notes.all();
    return content;
  } catch (const Refusal& refusal) {
    return {.notes = {refusal.what()}};
  }
}

}  // namespace postern::mime::office
