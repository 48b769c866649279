// PresentationML (ECMA-376 part 1, section 19), from strangers. A slide takes what it does not say
// itself from its layout, and that from its master.
#include <limits>

#include "connectors/mime/reader/office/formats.hpp"
#include "connectors/mime/reader/office/theme.hpp"

namespace postern::mime::office {
namespace {

// A rectangle on the slide. One that is not known covers everything.
struct Box {
  static constexpr double kFar = std::numeric_limits<double>::max();
  double left = -kFar, top = -kFar, right = kFar, bottom = kFar;

  bool meets(const Box& other) const {
    return left <= other.right && other.left <= right && top <= other.bottom && other.top <= bottom;
  }
};

Box box_of(Node shape, const Box& otherwise) {
  for (const auto* path : {"p:spPr/a:xfrm", "p:grpSpPr/a:xfrm", "p:xfrm"}) {
    const auto place = shape.first_element_by_path(path);
    if (!place) continue;
    const double x = place.child("a:off").attribute("x").as_double();
    const double y = place.child("a:off").attribute("y").as_double();
    return {x, y, x + place.child("a:ext").attribute("cx").as_double(),
            y + place.child("a:ext").attribute("cy").as_double()};
  }
  return otherwise;
}

// The properties of a shape that are not about its looks.
Node identity_of(Node shape) {
  return shape.find_child([](Node each) { return name_of(each).starts_with("p:nv"); });
}

Node placeholder_of(Node shape) { return identity_of(shape).child("p:nvPr").child("p:ph"); }

Node shapes_of(Node slide) { return slide.child("p:cSld").child("p:spTree"); }

std::string_view role_of(Node placeholder) {
  const auto type = value_of(placeholder, "type");
  return type == "ctrTitle" ? "title" : is_any(type, {"", "subTitle", "obj"}) ? "body" : type;
}

// The shape of a layout or master that a placeholder stands for.
Node model_for(Node placeholder, Node slide, bool by_index) {
  if (!placeholder) return {};
  return shapes_of(slide).find_child([&](Node shape) {
    const auto other = placeholder_of(shape);
    return other &&
           (by_index ? other.attribute("idx").as_uint() == placeholder.attribute("idx").as_uint()
                     : role_of(other) == role_of(placeholder));
  });
}

bool is_painted(Node shape) {
  if (name_of(shape) != "p:sp")
    return is_any(name_of(shape), {"p:pic", "p:grpSp", "p:graphicFrame"});
  const auto properties = shape.child("p:spPr");
  return !is_transparent(properties) &&
         (shape.child("p:style") ||
          properties.find_child([](Node each) { return name_of(each).ends_with("Fill"); }));
}

class SlideReader {
 public:
  SlideReader(Package& package, std::string path, const Box& bounds, Transcript& out)
      : package_(package), path_(std::move(path)), bounds_(bounds), out_(out), theme_(Node()) {}

  void read() {
    const auto slide = package_.required(path_);
    const auto layout_path = package_.target_of_type(path_, "slideLayout");
    const auto master_path =
        layout_path.empty() ? "" : package_.target_of_type(layout_path, "slideMaster");
    layout_ = package_.part(layout_path);
    master_ = package_.part(master_path);
    auto map = master_.child("p:clrMap");
    for (const auto each : {layout_, slide}) {
      if (const auto own = each.child("p:clrMapOvr").child("a:overrideClrMapping")) map = own;
    }
    theme_ = Theme(master_ ? package_.related(master_path, "theme") : Node(), map);

    Format format{.points = 18};
    for (const auto each : {master_, layout_, slide}) {
      const auto background = each.child("p:cSld").child("p:bg");
      theme_.apply_fill(background.child("p:bgPr"), format);
      if (const auto reference = background.child("p:bgRef")) {
        format.fill(theme_.colour_in(reference).value_or(kWhite));
        // A theme's later backgrounds are gradients and pictures.
        format.backdrop = reference.attribute("idx").as_int() > 1001;
      }
      if (each == slide) continue;
      for (const auto shape : shapes_of(each).children()) {
        if (is_painted(shape)) painted_.push_back(box_of(shape, {}));
      }
    }
    read_shapes(shapes_of(slide), format, std::nullopt);
    read_notes();
  }

 private:
  // Inside a group, shapes have coordinates of their own, so the group's box stands for theirs.
  void read_shapes(Node parent, const Format& around, std::optional<Box> group) {
    for (const auto shape : parent.children()) {
      const auto name = name_of(shape);
      if (name == "mc:AlternateContent") read_shapes(shape.child("mc:Choice"), around, group);
      if (!is_any(name, {"p:sp", "p:pic", "p:grpSp", "p:graphicFrame"})) continue;
      const auto in_layout = model_for(placeholder_of(shape), layout_, true);
      const auto in_master = model_for(placeholder_of(in_layout), master_, false);
      const auto box = group.value_or(box_of(shape, box_of(in_layout, box_of(in_master, {}))));
      auto format = around;
      format.hidden = format.hidden || !box.meets(bounds_) ||
                      identity_of(shape).child("p:cNvPr").attribute("hidden").as_bool();
      format.backdrop = format.backdrop || std::ranges::any_of(painted_, [&](const Box& each) {
                          return each.meets(box);
                        });
      if (name == "p:grpSp") {
        read_shapes(shape, format, box);
      } else if (name == "p:graphicFrame") {
        read_table(descendant(shape, "a:tbl"), format);
      } else {
        read_shape({in_master, in_layout, shape}, format);
      }
      if (name != "p:grpSp" && is_painted(shape)) painted_.push_back(box);
    }
  }

  // The shape comes last, after its models.
  void read_shape(const std::vector<Node>& lineage, Format format) {
    std::vector<Node> styles;
    if (const auto placeholder = placeholder_of(lineage.back())) {
      const auto role = role_of(placeholder);
      styles.push_back(master_.child("p:txStyles")
                           .child(role == "title"  ? "p:titleStyle"
                                  : role == "body" ? "p:bodyStyle"
                                                   : "p:otherStyle"));
    }
    for (const auto shape : lineage) {
      if (!theme_.apply_fill(shape.child("p:spPr"), format) && is_painted(shape))
        format.backdrop = true;
      styles.push_back(shape.child("p:txBody").child("a:lstStyle"));
    }
    if (const auto font = lineage.back().child("p:style").child("a:fontRef"))
      format.colour = theme_.colour_in(font);
    out_.add(text_in(lineage.back().child("p:txBody"), styles, format));
  }

  void read_table(Node table, Format format) {
    format.backdrop = format.backdrop || table.child("a:tblPr").child("a:tableStyleId");
    for (const auto row : table.children("a:tr")) {
      Strings cells;
      for (const auto cell : row.children("a:tc")) {
        auto own = format;
        theme_.apply_fill(cell.child("a:tcPr"), own);
        own.hidden =
            own.hidden || cell.attribute("hMerge").as_bool() || cell.attribute("vMerge").as_bool();
        cells.push_back(text_in(cell.child("a:txBody"), {}, own));
      }
      out_.add(as_row(cells));
    }
  }

  void read_notes() {
    const auto notes = package_.related(path_, "notesSlide");
    for (const auto shape : shapes_of(notes).children("p:sp")) {
      if (value_of(placeholder_of(shape), "type") != "body") continue;
      const auto text = text_in(shape.child("p:txBody"), {}, {});
      if (!text.empty()) out_.add("Notes: " + text);
    }
  }

  void apply_run(Node properties, Format& format) const {
    if (const auto size = properties.attribute("sz")) format.points = size.as_double() / 100;
    if (const auto strike = value_of(properties, "strike"); !strike.empty())
      format.struck = strike != "noStrike";
    if (const auto baseline = properties.attribute("baseline")) {
      format.raised = baseline.as_int() > 0;
      format.lowered = baseline.as_int() < 0;
    }
    if (const auto fill = properties.child("a:solidFill")) format.colour = theme_.colour_in(fill);
    if (const auto marker = theme_.colour_in(properties.child("a:highlight"))) format.fill(*marker);
    // Letters with an outline show without a fill.
    if (is_transparent(properties) && !properties.child("a:ln").child("a:solidFill"))
      format.hidden = true;
  }

  std::string text_in(Node body, const std::vector<Node>& styles, const Format& around) {
    std::string text;
    for (const auto paragraph : body.children("a:p")) {
      auto format = around;
      const auto level = cat(
          "a:lvl", std::clamp(paragraph.child("a:pPr").attribute("lvl").as_int(), 0, 8) + 1, "pPr");
      for (const auto style : styles)
        apply_run(style.child(level.c_str()).child("a:defRPr"), format);
      std::string line;
      for (const auto run : paragraph.children()) {
        if (name_of(run) == "a:br") line += '\n';
        if (!is_any(name_of(run), {"a:r", "a:fld"})) continue;
        auto own = format;
        apply_run(run.child("a:rPr"), own);
        const auto before = line.size();
        out_.append(line, run.child_value("a:t"), own);
        const auto link = value_of(run.child("a:rPr").child("a:hlinkClick"), "r:id");
        if (line.size() > before) out_.append_target(line, package_.target(path_, link));
      }
      text += as_line(line);
    }
    return text;
  }

  Package& package_;
  const std::string path_;
  const Box bounds_;
  Transcript& out_;
  Theme theme_;
  Node layout_, master_;
  std::vector<Box> painted_;  // What lies below the next shape.
};

}  // namespace

void read_powerpoint(Package& package, const std::string& path, Transcript& out) {
  const auto presentation = package.required(path);
  const auto size = presentation.child("p:sldSz");
  const Box bounds{0, 0, size.attribute("cx").as_double(Box::kFar),
                   size.attribute("cy").as_double(Box::kFar)};
  int number = 0;
  for (const auto entry : presentation.child("p:sldIdLst").children("p:sldId")) {
    const auto slide = package.target(path, value_of(entry, "r:id"));
    out.begin(cat("Slide ", ++number));
    if (package.required(slide).attribute("show").as_bool(true)) {
      SlideReader(package, slide, bounds, out).read();
    } else {
      out.notes.add(kHiddenSlides);
    }
  }
}

}  // namespace postern::mime::office
