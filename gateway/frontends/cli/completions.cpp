// Each script finds the command among the words typed so far, and then offers what may follow it.
#include "gateway/frontends/cli/reference.hpp"

namespace postern::cli {
namespace {

// A command, or "" for the program itself, with the words and the options that may follow.
struct Place {
  std::string name;
  std::vector<Command> below;   // Named by their last word.
  std::vector<Option> options;  // One for each spelling.
};

std::vector<Place> places_of(const std::vector<Command>& commands) {
  const Option help{"--help", "", "Describe this command"};
  std::vector<Place> places{{"", {}, {kHome, help, {"--version", "", "Print the version"}}}};
  for (const auto& command : commands) {
    Place place{std::string(command.name), {}, {kHome, help}};
    for (const auto& option : command.options) {
      for (const auto spelling : split(option.name, ',')) {
        if (spelling.starts_with("--"))
          place.options.push_back({spelling, option.value, option.help});
      }
    }
    const auto words = split(command.name, ' ');
    for (auto& parent : places) {
      if (parent.name != (words.size() == 1 ? "" : words.front())) continue;
      parent.below.push_back({words.back(), command.summary});
    }
    places.push_back(std::move(place));
  }
  return places;
}

bool takes_path(const Option& option) {
  return option.value == "FILE" || option.value == "DIR" || option.value == "PATH";
}

// The same in all three shells, for a text without a backslash before its end or a quote.
std::string quoted_word(std::string_view text) {
  const auto parts = split(text, '\'');
  return cat('\'', join({parts.begin(), parts.end()}, R"('\'')"), '\'');
}

// Shell code that sets `place` from the words in $typed, or `after` once "--" is among them.
std::string finding(const std::vector<Place>& places) {
  Strings names;
  for (const auto& place : places) {
    if (!place.name.empty()) names.push_back(quoted_word(place.name));
  }
  return cat(R"(  local place= after= last= word
  for word in "${typed[@]}"; do
    [[ $word == -- ]] && after=yes && break
    if [[ $last != --home ]]; then
      case "${place:+$place }$word" in
        )",
             join(names, "|"), R"sh() place="${place:+$place }$word" ;;
      esac
    fi
    [[ $word == = ]] || last=$word
  done
)sh");
}

// Sets `below`, `options`, `paths` and `values` for the place.
std::string table(const std::vector<Place>& places, bool described) {
  std::string out = "  local -a below options paths values\n  case $place in\n";
  const auto entry = [&](std::string_view word, std::string_view help) {
    return described ? quoted_word(cat(word, ':', help)) : std::string(word);
  };
  for (const auto& place : places) {
    Strings below;
    Strings options;
    Strings paths;
    Strings values;
    below.reserve(place.below.size());
    for (const auto& command : place.below) below.push_back(entry(command.name, command.summary));
    for (const auto& option : place.options) {
      options.push_back(entry(option.name, option.help));
      if (!option.value.empty()) (takes_path(option) ? paths : values).emplace_back(option.name);
    }
    out += cat("    ", quoted_word(place.name), ")\n      below=(", join(below, " "),
               ")\n      options=(", join(options, " "), ")\n      paths=(", join(paths, " "),
               ") values=(", join(values, " "), ") ;;\n");
  }
  return out + "  esac\n";
}

std::string for_bash(const std::vector<Place>& places) {
  return cat(R"(_postern() {
  local -a typed=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
  local now=${COMP_WORDS[COMP_CWORD]}
)",
             finding(places), table(places, false), R"sh(  COMPREPLY=()
  if [[ -n $after ]]; then
    [[ ${typed[-1]} != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$now")
  elif [[ " ${values[*]} " == *" ${last:-.} "* ]]; then
    compopt +o default 2>/dev/null
  elif [[ " ${paths[*]} " == *" ${last:-.} "* ]]; then
    :
  elif [[ $now == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${options[*]}" -- "$now")
  else
    mapfile -t COMPREPLY < <(compgen -W "${below[*]}" -- "$now")
  fi
}
complete -o default -F _postern postern
)sh");
}

std::string for_zsh(const std::vector<Place>& places) {
  return cat(R"(#compdef postern
_postern() {
  local -a typed=("${(@)words[2,CURRENT-1]}")
)",
             finding(places), table(places, true), R"sh(  if [[ -n $after ]]; then
    local dashes=${words[(i)--]}
    shift $dashes words
    (( CURRENT -= dashes ))
    _normal
  elif (( ${values[(Ie)$last]} )); then
    _message value
  elif (( ${paths[(Ie)$last]} )); then
    _files
  elif [[ $PREFIX == -* ]]; then
    _describe option options
  elif (( $#below )); then
    _describe command below
  else
    _files
  fi
}
_postern "$@"
)sh");
}

std::string for_fish(const std::vector<Place>& places) {
  std::string names;
  std::string lines;
  for (const auto& place : places) {
    if (!place.name.empty()) names += ' ' + quoted_word(place.name);
    const auto start = cat("complete -c postern -n \"__postern_at '", place.name, "'\" ");
    for (const auto& command : place.below) {
      lines += cat(start, "-f -a ", command.name, " -d ", quoted_word(command.summary), '\n');
    }
    for (const auto& option : place.options) {
      const auto* value = takes_path(option) ? " -r -F" : " -x";
      lines += cat(start, "-l ", option.name.substr(2), option.value.empty() ? "" : value, " -d ",
                   quoted_word(option.help), '\n');
    }
  }
  return cat(R"(function __postern_at
    set -l place
    set -l last
    for word in (commandline -opc)[2..-1]
        test "$word" = --; and return 1
        set -l longer $place $word
        if test "$last" != --home; and contains -- "$longer")",
             names, R"(
            set place $longer
        end
        set last $word
    end
    test "$place" = "$argv[1]"
end
)",
             lines);
}

}  // namespace

std::string completions_for(std::string_view shell, const std::vector<Command>& commands) {
  const auto places = places_of(commands);
  if (shell == "bash") return for_bash(places);
  if (shell == "zsh") return for_zsh(places);
  if (shell == "fish") return for_fish(places);
  throw Usage(cat("There are no completions for ", in_quotes(shell), ". Name bash, zsh or fish."));
}

}  // namespace postern::cli
