#include "gateway/frontends/dashboard/admin/forms.hpp"

#include "gateway/base/names.hpp"
#include "gateway/features/registry/command.hpp"
#include "web/pages/pages.hpp"

namespace postern::admin {
namespace {

constexpr DeedNotice kNotices[] = {{"added", "Added."},
                                   {"connected", "The login works, and the account was added."},
                                   {"signed-in", "You are signed in, and the account works."},
                                   {"saved", "Saved."},
                                   {"removed", "Removed."},
                                   {"syncing", "A sync has begun."},
                                   {"revoked", "Revoked. What it had waiting was withdrawn."},
                                   {"paused", "Paused."},
                                   {"resumed", "Resumed."}};

// A command's message names a field by its option, which a form's user has never seen.
std::string for_a_form(std::string message) {
  if (message.starts_with("--")) {
    const auto end = message.find(' ');
    return message[end - 1] == ':' ? message.substr(end + 1) : "It" + message.substr(end);
  }
  if (const auto option = message.find(" --"); option != std::string::npos) {
    const auto sentence = message.rfind(". ", option);
    if (sentence != std::string::npos) message.resize(sentence + 1);
  }
  return message;
}

}  // namespace

json::object call(const Visit& visit, std::string_view command, json::object args) {
  args["user"] = visit.user.name;
  args["remote"] = true;
  return control::run(visit.gateway, command, args);
}

std::vector<json::object> items(const Visit& visit, std::string_view command, json::object args) {
  const auto answer = call(visit, command, std::move(args));
  std::vector<json::object> all;
  for (const auto& item : array_at(answer, "items")) all.push_back(item.as_object());
  return all;
}

Strings names_in(const Visit& visit, std::string_view command) {
  Strings all;
  for (const auto& item : items(visit, command)) all.push_back(text_at(item, "name"));
  return all;
}

json::object item_asked(const Visit& visit, std::string_view command, std::string_view key) {
  const auto wanted = asked(visit, key);
  for (auto& item : items(visit, command)) {
    if (text_at(item, key) == wanted) return std::move(item);
  }
  throw Error(Code::not_found, "You have nothing of that name. It may have been removed.");
}

web::Frame frame_for(const Visit& visit) {
  auto frame = frame_of(visit);
  if (auto words = notice_for(kNotices, asked(visit, "done")); !words.empty()) {
    frame.notice = std::move(words);
  }
  return frame;
}

std::string asked(const Visit& visit, std::string_view name) {
  return web::parse_form(visit.request.query)[std::string(name)];
}

std::string typed(const Visit& visit, std::string_view name) {
  return std::string(trim(visit.field(name)));
}

Strings typed_list(const Visit& visit, std::string_view name) {
  auto text = visit.field(name);
  std::replace(text.begin(), text.end(), '\n', ',');
  Strings list;
  for (const auto item : split(text, ',')) {
    if (!trim(item).empty()) list.emplace_back(trim(item));
  }
  return list;
}

std::string required(const Visit& visit, std::string_view name, std::string_view what) {
  auto text = typed(visit, name);
  if (text.empty()) throw Mistake(name, cat("Enter ", what, "."));
  return text;
}

std::string new_name(const Visit& visit, std::string_view what) {
  auto name = required(visit, "name", "a name");
  checking("name", [&] { require_plain_name(what, name); });
  return name;
}

web::Response attempt(const Visit& visit, const std::function<web::Response()>& work,
                      const std::function<web::Response(const web::FormState&)>& draw) {
  try {
    return work();
  } catch (const Mistake& mistake) {
    return draw({visit.form, mistake.what(), mistake.field});
  } catch (const Error& error) {
    return draw({visit.form, error.what()});
  }
}

json::object call_blaming(const Visit& visit, std::string_view command, json::object args,
                          const Blame& words_and_fields) {
  const bool names = args.contains("name");
  try {
    return call(visit, command, std::move(args));
  } catch (const Error& error) {
    if (names && error.code() == Code::conflict) {
      throw Mistake("name", "That name is taken. Choose another.");
    }
    const auto message = error.message();
    for (const auto& [words, field] : words_and_fields) {
      if (message.find(words) != std::string::npos) throw Mistake(field, for_a_form(message));
    }
    throw;
  }
}

web::Response confirm(const Visit& visit, std::string_view place, std::string question,
                      std::string consequence, std::string_view button) {
  const auto frame = frame_for(visit);
  auto target = web::below(frame, join(visit.path, "/"));
  for (const auto* key : {"name", "id"}) {
    if (const auto value = asked(visit, key); !value.empty())
      target = target.with_query(key, value);
  }
  return web::confirm_page(frame, {place, std::move(question), std::move(consequence), button,
                                   target, web::below(frame, place)});
}

}  // namespace postern::admin
