// The file is a stranger's. A member is unpacked only when it is asked for, and never beyond the
// size that it declares.
#include "connectors/mime/reader/office/archive.hpp"

#include <gsf/gsf.h>

#include "connectors/mime/wire/picture.hpp"

namespace postern::mime::office {
namespace {

std::shared_ptr<void> owned(void* object) {
  return object == nullptr ? nullptr : std::shared_ptr<void>(object, g_object_unref);
}

GsfInfile* as_folder(const std::shared_ptr<void>& object) {
  return static_cast<GsfInfile*>(object.get());
}

}  // namespace

Refusal damaged() {
  return Refusal("The file is damaged, so it has no text here. Ask the sender for another copy.");
}

Refusal needs_password() {
  return Refusal("The file needs a password, so it has no text here. Ask the owner to open it.");
}

Refusal beyond_limit(std::string_view reason) {
  return Refusal(cat("The file was not read, since ", reason, ". Ask the owner to open it."));
}

Archive::Archive(std::string_view bytes) {
  const auto source = owned(gsf_input_memory_new(reinterpret_cast<const guint8*>(bytes.data()),
                                                 static_cast<gsf_off_t>(bytes.size()), FALSE));
  auto* input = static_cast<GsfInput*>(source.get());
  root_ = owned(format_of(bytes) == FileFormat::zip ? gsf_infile_zip_new(input, nullptr)
                                                    : gsf_infile_msole_new(input, nullptr));
  if (!root_) throw damaged();
}

Strings Archive::names() const {
  constexpr int kMostNames = 5000;
  const int count = gsf_infile_num_children(as_folder(root_));
  if (count > kMostNames) throw beyond_limit(cat("it has more than ", kMostNames, " members"));
  Strings names;
  for (int i = 0; i < count; ++i) {
    if (const char* name = gsf_infile_name_by_index(as_folder(root_), i)) names.emplace_back(name);
  }
  return names;
}

std::shared_ptr<void> Archive::find(std::string_view path) const {
  auto member = root_;
  for (const auto name : split(path, '/')) {
    if (!member || gsf_infile_num_children(as_folder(member)) < 0) return nullptr;
    member = owned(gsf_infile_child_by_name(as_folder(member), std::string(name).c_str()));
  }
  return member;
}

std::optional<std::string> Archive::read(std::string_view path) {
  const auto member = find(path);
  if (!member) return std::nullopt;
  auto* input = static_cast<GsfInput*>(member.get());
  const auto size = static_cast<std::size_t>(gsf_input_size(input));
  if (size > room_)
    throw beyond_limit(cat("it unpacks to more than ", kMostUnpacked >> 20, " MiB"));
  room_ -= size;
  std::string bytes(size, '\0');
  if (size > 0 && gsf_input_read(input, size, reinterpret_cast<guint8*>(bytes.data())) == nullptr)
    throw damaged();
  return bytes;
}

void load_archives() { gsf_init(); }

}  // namespace postern::mime::office
