#include "gateway/features/mail/card_json.hpp"

namespace postern::control {
namespace {

json::object person_json(const web::PersonView& person) {
  return {{"name", person.name}, {"address", person.address}, {"remark", person.remark}};
}

}  // namespace

json::array people_json(const std::vector<web::PersonView>& people) {
  json::array list;
  for (const auto& person : people) list.emplace_back(person_json(person));
  return list;
}

void add_content(json::object& result, const web::PlainCard& card) {
  result["lines"] = to_array(card.lines);
}

void add_content(json::object& result, const web::MailCard& card) {
  result["account"] = card.account;
  result["from"] = person_json(card.from);
  result["to"] = people_json(card.to);
  result["cc"] = people_json(card.cc);
  result["bcc"] = people_json(card.bcc);
  result["subject"] = card.subject;
  result["text"] = card.text;
  auto& files = result["attachments"].emplace_array();
  for (const auto& file : card.files) {
    files.emplace_back(json::object{
        {"filename", file.filename}, {"content_type", file.content_type}, {"size", file.size}});
  }
  if (!card.original) return;
  result[card.forwards ? "forwards" : "answers"] =
      json::object{{"from", people_json(card.original->from)},
                   {"subject", card.original->subject},
                   {"date", rfc3339(from_unix(card.original->date))}};
}

}  // namespace postern::control
