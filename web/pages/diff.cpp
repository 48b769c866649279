// An agent chose the paths and the lines. Nothing that would be written is folded or cut.
#include "web/views/diff.hpp"
#include "policy/values/text.hpp"

namespace postern::web {
namespace {

Html line_of(const DiffLine& line) {
  Html row;
  if (line.after_gap) row.add(R"(<div class="diff-gap">Unchanged lines</div>)");
  const Html text = line.mark == '+'   ? html("<ins>{}</ins>", Prose{line.text})
                    : line.mark == '-' ? html("<del>{}</del>", Prose{line.text})
                                       : html("<span>{}</span>", Prose{line.text});
  row.add(R"(<div class="diff-line" data-mark="{}" data-number="{}">{}</div>)", cat(line.mark),
          cat(line.number), text);
  if (line.unended) row.add(R"(<div class="diff-gap">No line break at the end</div>)");
  return row;
}

Html file_of(const DiffFile& file) {
  Html head = html(R"(<h4><bdi dir="ltr">{}</bdi></h4> <span class="remark">{}</span>)", file.path,
                   file.change);
  for (const auto& callout : file.callouts) {
    head.add(R"( <span class="remark diff-flag">{}</span>)", callout);
  }
  Html body;
  for (const auto& note : file.notes) body.add(R"(<p class="diff-note">{}</p>)", note);
  Html lines;
  for (const auto& line : file.lines) lines += line_of(line);
  if (!lines.empty()) body.add(R"(<div class="diff-lines" dir="ltr">{}</div>)", lines);
  return html(R"(<li class="diff-file"><header>{}</header>{}</li>)", head, body);
}

}  // namespace

Html diff_list(const std::vector<DiffFile>& files) {
  Html items;
  for (const auto& file : files) items += file_of(file);
  return html("<ul>{}</ul>", items);
}

Html content_of(const Frame& /*frame*/, const CardView& view, const DiffCard& content) {
  Html how;
  if (view.item.state == "held" || view.item.state == "approved") {
    how.add(R"(<p class="diff-how">Once approved, the files are written by
<code>postern actions apply {}</code>, or by the run if it still waits on its terminal.</p>)",
            view.item.id);
  }

  return html(R"(<section class="diff" aria-label="The changes"><h3>{} in
<bdi dir="ltr">{}</bdi></h3>{}{}</section>)",
              counted(std::ssize(content.files), "change"), content.folder, how,
              diff_list(content.files));
}

}  // namespace postern::web
