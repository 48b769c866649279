// Converts folder names, which come from a server or a disk and may hold any bytes.
#include "connectors/folder_names.hpp"

#include "policy/values/unicode.hpp"

namespace postern::connectors {
namespace {

struct KnownNames {
  Role role;
  std::string_view names;  // The most telling first. Only ASCII letters match in either case.
};

constexpr std::array<KnownNames, 5> kKnownNames = {{
    {Role::sent,
     "Sent|Sent Items|Sent Messages|Sent Mail|Sent-Mail|Gesendet|Gesendete Elemente|"
     "Gesendete Objekte|Envoyés|Éléments envoyés|Messages envoyés|Enviados|Elementos enviados|"
     "Enviadas|Itens Enviados|Inviata|Inviati|Posta inviata|Verzonden|Verzonden items|Skickat|"
     "Skickade|Sendt|Sendt post|Sendte elementer|Lähetetyt|Wysłane|Elementy wysłane|Odeslané|"
     "Odeslaná pošta|Elküldött elemek|Trimise|Gönderilmiş Öğeler|Gönderilenler|Απεσταλμένα|"
     "Отправленные|Надіслані|送信済み|送信済みアイテム|送信済みメール|已发送|已发送邮件|寄件備份|"
     "보낸편지함|보낸 편지함|פריטים שנשלחו|العناصر المرسلة"},
    {Role::drafts,
     "Drafts|Draft|Entwürfe|Brouillons|Borradores|Rascunhos|Bozze|Concepten|Utkast|Kladder|"
     "Luonnokset|Wersje robocze|Robocze|Szkice|Koncepty|Piszkozatok|Ciorne|Taslaklar|Πρόχειρα|"
     "Черновики|Чернетки|下書き|草稿|草稿箱|임시보관함|임시 보관함|טיוטות|المسودات"},
    {Role::archive,
     "Archive|Archives|Archiv|Archivo|Arquivo|Arquivo Morto|Archivio|Archief|Arkiv|Arkisto|"
     "Archiwum|Archívum|Arhivă|Arşiv|Αρχειοθήκη|Архив|Архів|アーカイブ|归档|存档|封存|보관함|"
     "ארכיון|الأرشيف"},
    {Role::junk,
     "Junk|Junk Email|Junk E-mail|Junk Mail|Spam|Bulk Mail|Bulk|Junk-E-Mail|Spamverdacht|"
     "Courrier indésirable|Indésirables|Pourriel|Correo no deseado|Lixo Eletrônico|"
     "Posta indesiderata|Ongewenste e-mail|Skräppost|Søppelpost|Uønsket mail|Roskaposti|"
     "Wiadomości-śmieci|Nevyžádaná pošta|Levélszemét|Gereksiz E-posta|Ανεπιθύμητα|Спам|"
     "Нежелательная почта|迷惑メール|垃圾邮件|垃圾郵件|스팸편지함|정크 메일|דואר זבל"},
    {Role::trash,
     "Trash|Deleted Items|Deleted Messages|Deleted|Bin|Papierkorb|Gelöschte Elemente|"
     "Gelöschte Objekte|Gelöscht|Corbeille|Éléments supprimés|Papelera|Elementos eliminados|"
     "Lixeira|Itens Excluídos|Cestino|Posta eliminata|Prullenbak|Verwijderde items|Papperskorg|"
     "Papperskorgen|Borttaget|Papirkurv|Slettet post|Slettede elementer|Roskakori|Poistetut|Kosz|"
     "Elementy usunięte|Koš|Odstraněná pošta|Kuka|Törölt elemek|Çöp Kutusu|Silinmiş Öğeler|"
     "Διαγραμμένα|Корзина|Удаленные|Удалённые|Кошик|ゴミ箱|削除済みアイテム|已删除|已删除邮件|"
     "垃圾桶|휴지통|지운 편지함|פריטים שנמחקו|العناصر المحذوفة"},
}};

// Deeper down, a folder called Sent is just one of the owner's.
constexpr std::array<std::string_view, 4> kRoleParents = {"", "INBOX/", "[Gmail]/",
                                                          "[Google Mail]/"};

// Stands in for a slash inside one level of a name.
constexpr std::string_view kInnerSlash = "∕";

bool is_printable_ascii(char32_t c) { return c >= 0x20 && c <= 0x7e; }

void append_utf16(std::string& out, char32_t c) {
  const auto unit = [&out](char32_t value) {
    out += static_cast<char>(value >> 8);
    out += static_cast<char>(value & 0xff);
  };
  if (c < 0x10000) return unit(c);
  unit(0xd800 + ((c - 0x10000) >> 10));
  unit(0xdc00 + (c & 0x3ff));
}

bool decode_shifted(std::string encoded, std::string& out) {
  std::ranges::replace(encoded, ',', '/');
  encoded.append((4 - encoded.size() % 4) % 4, '=');
  const auto bytes = from_base64(encoded).value_or("");
  const auto unit = [&bytes](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes[at]) << 8 | static_cast<unsigned char>(bytes[at + 1]);
  };
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t c = unit(at);
    if (c >> 10 == 0xd800 >> 10 && at + 3 < bytes.size()) {
      at += 2;
      c = 0x10000 + ((c & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    if (c >> 11 == 0xd800 >> 11) return false;  // Half a pair.
    append_character(out, c);
  }
  return true;
}

Folder* best_named(std::vector<Folder>& folders, std::string_view names) {
  for (const auto name : split(names, '|')) {
    for (const auto parent : kRoleParents) {
      const auto wanted = cat(parent, name);
      for (auto& folder : folders) {
        if (folder.role == Role::none && iequals(folder.name, wanted)) return &folder;
      }
    }
  }
  return nullptr;
}

// What the top level of a name says, even if that level is no folder itself.
Role role_by_name(std::string_view name) {
  // Mail programs that do not know Gmail make their own folders below [Imap].
  for (const std::string_view root : {"INBOX/", "[Gmail]/", "[Google Mail]/", "[Imap]/"}) {
    if (istarts_with(name, root)) name.remove_prefix(root.size());
  }
  name = name.substr(0, name.find('/'));
  while (name.ends_with('\'')) name.remove_suffix(1);  // It tells two of one name apart.
  static const auto known = [] {
    RolesByName all;
    for (const auto& entry : kKnownNames) {
      for (const auto one : split(entry.names, '|')) all.emplace(lower(one), entry.role);
    }
    return all;
  }();
  const auto found = known.find(lower(name));
  return found == known.end() ? Role::none : found->second;
}

// Of several claims, the one that allows least holds. A draft may never have been sent.
void inherit(Role& held, Role claim) {
  constexpr std::array kByStrictness = {Role::drafts, Role::trash, Role::junk, Role::sent};
  if (std::ranges::find(kByStrictness, claim) < std::ranges::find(kByStrictness, held)) {
    held = claim;
  }
}

}  // namespace

std::string to_utf7(std::string_view utf8) {
  std::string out;
  while (!utf8.empty()) {
    std::string units;
    while (!utf8.empty() && !is_printable_ascii(static_cast<unsigned char>(utf8.front()))) {
      append_utf16(units, take_character(utf8));
    }
    if (units.empty()) {
      out += utf8.front();
      if (utf8.front() == '&') out += '-';
      utf8.remove_prefix(1);
    } else {
      auto encoded = base64(units);
      std::ranges::replace(encoded, '/', ',');
      out += cat("&", encoded.substr(0, encoded.find('=')), "-");
    }
  }
  return out;
}

std::optional<std::string> from_utf7(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '&') {
      out += text[at];
      continue;
    }
    const auto end = text.find('-', at);
    if (end == std::string_view::npos) return std::nullopt;
    if (end == at + 1) out += '&';
    if (!decode_shifted(std::string(text.substr(at + 1, end - at - 1)), out)) return std::nullopt;
    at = end;
  }
  // Any other spelling could hide ASCII, or give two folders one name.
  if (to_utf7(out) != text) return std::nullopt;
  return out;
}

std::string shown_name(std::string_view stored, char delimiter) {
  std::string name;
  for (const char c : from_utf7(stored).value_or(repair_utf8(stored))) {
    if (c == delimiter) {
      name += '/';
    } else if (c == '/') {
      name += kInnerSlash;
    } else {
      name += c;
    }
  }
  return name;
}

Result<std::string> stored_name(std::string_view shown, char delimiter) {
  const auto refuse = [shown](const std::string& why) {
    return invalid(
        cat("A folder cannot be called ", in_quotes(shown), ": ", why, ". Choose another name."));
  };
  if (!is_utf8(shown) || shown.size() > 200 ||
      std::ranges::any_of(shown, [](unsigned char c) { return c < ' '; })) {
    return refuse("a name is at most 200 bytes of UTF-8 without control characters");
  }
  Strings levels;
  for (const auto level : split(shown, '/')) {
    if (level.empty() || level.starts_with('.')) {
      return refuse("no level of it may be empty or start with a dot");
    }
    if (contains(level, delimiter)) return refuse(cat("this account reserves '", delimiter, "'"));
    levels.push_back(to_utf7(level));
  }
  if (delimiter == '\0' && levels.size() > 1) return refuse("this account has no subfolders");
  return join(levels, std::string_view(&delimiter, 1));
}

void settle_roles(std::vector<Folder>& folders) {
  std::vector<Role> taken;
  for (auto& folder : folders) {
    if (folder.name == "INBOX") folder.role = Role::inbox;
    if (folder.role == Role::none) continue;
    inherit(folder.inherited, folder.role);
    if (contains(taken, folder.role)) {
      folder.role = Role::none;
    } else {
      taken.push_back(folder.role);
    }
  }
  for (const auto& [role, names] : kKnownNames) {
    if (contains(taken, role)) continue;
    if (auto* folder = best_named(folders, names)) folder->role = role;
  }
}

void inherit_roles(std::vector<Folder>& folders, RolesByName parents) {
  for (const auto& folder : folders) inherit(parents[folder.name], folder.counts_as());
  for (auto& folder : folders) {
    const std::string_view name = folder.name;
    inherit(folder.inherited, role_by_name(name));
    for (auto end = name.find('/'); end != std::string_view::npos; end = name.find('/', end + 1)) {
      const auto parent = parents.find(name.substr(0, end));
      if (parent != parents.end()) inherit(folder.inherited, parent->second);
    }
  }
}

Error no_such_folder(std::string_view name) {
  return {Code::conflict, cat("The folder ", in_quotes(name),
                              " does not exist any more. Look at the folders again.")};
}

Error folder_renumbered(std::string_view name) {
  return {Code::conflict, cat("The messages in ", in_quotes(name),
                              " have new numbers. Try again after the next sync.")};
}

Error no_such_message(std::string_view folder) {
  return {Code::conflict, cat("The message is no longer in ", in_quotes(folder),
                              ". Try again after the next sync.")};
}

}  // namespace postern::connectors
