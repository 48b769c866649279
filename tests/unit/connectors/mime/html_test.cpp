// HTML as text, and the ways to hide words in it.
#include "tests/unit/connectors/mime/support.hpp"

namespace postern::mime {
namespace {

using Table = std::vector<std::pair<std::string, std::string>>;

Message render(std::string_view html) {
  return read(cat("Content-Type: text/html; charset=utf-8\n\n", html));
}

void expect_texts(const Table& rows) {
  for (const auto& [html, text] : rows) {
    const auto message = render(html);
    EXPECT_EQ(message.text, text + '\n') << html;
    EXPECT_EQ(message.notes, Strings{}) << html;
  }
}

TEST(Html, BecomesCompactText) {
  expect_texts(
      {{"<h1>A</h1><p>b \n "
        "<b>c</b>d&nbsp;&nbsp;e<br>f<br><br><br><br>g</p><div>h</div><div>i</div>",
        "A\n\nb cd e\nf\n\ng\n\nh\ni"},
       {"<div>a</div><div><br></div><div>b<br></div><div>c</div>", "a\n\nb\nc"},
       {"<p class=MsoNormal>a<p class=MsoNormal>b<p class=MsoNormal><o:p>&nbsp;</o:p><p "
        "class=MsoNormal>c",
        "a\nb\n\nc"},
       {"<title>T</title><script>x()</script><style>p{}</style>a &lt;b&gt;", "a <b>"},
       {"<ul><li>a<ol start=3><li>b<br>c<li><p>d</ol><li>e</ul>",
        "- a\n  3. b\n     c\n\n  4. d\n\n- e"},
       {"a<blockquote><p>b<p>c<blockquote>d</blockquote></blockquote>e",
        "a\n\n> b\n>\n> c\n>\n> > d\ne"},
       {"<pre>a  b\n  c</pre>", "a  b\n  c"},
       {"<table><tr><th>Item<th>Note<th>Price<tr><td><p>Tea<td><td>3</table>",
        "Item | Note | Price\nTea |  | 3"},
       {"<table><tr><th><th>Mon<th>Tue<tr><td>Ada<td>1<td>2</table>", "| Mon | Tue\nAda | 1 | 2"},
       {"<table><tr><td>&nbsp;<td><table><tr><td>a<tr><td>b</table><td>c</table>", "a\nb\nc"},
       {"<a href='https://evil.example/?a=1&amp;b'>https://bank.example</a>.",
        "https://bank.example <https://evil.example/?a=1&b>."},
       {"<a href='https://a.example/'>https://a.example</a> <a "
        "href='mailto:a@a.example'>a@a.example</a>",
        "https://a.example a@a.example"},
       {"<a href='ht\ntps://a.example/b c>'><div>Go</div></a>x",
        "Go <https://a.example/b%20c%3e>\nx"},
       {"<base href='https://a.example/d/e'><a href=f>1</a> <a href=/g>2</a>",
        "1 <https://a.example/d/f> 2 <https://a.example/g>"},
       {"<a href='#top'>a</a> <a href='javascript:x()'>b</a><a href='https://a.example'></a>",
        "a b"},
       {"<a href='https://a.example'><img alt=Shop src=x></a> <img src=y>",
        "[image: Shop] <https://a.example>"},
       {"<span style='display:block'>a</span>b", "a\nb"}});
}

TEST(Html, MarksStruckOutText) {
  expect_texts(
      {{"On <s>Tuesday at <b>nine</b></s> Friday", "On ~~Tuesday at nine~~ Friday"},
       {"<del>90</del><ins>80</ins>", "~~90~~80"},
       {"<strike><ul><li>a<li>b</ul></strike>c", "- ~~a~~\n- ~~b~~\nc"},
       {"<style>.old{text-decoration:red line-through}</style><p class=old>a <a "
        "style='text-decoration:none'>b</a>",
        "~~a b~~"},
       {"<table><tr style='text-decoration-line:line-through'><td>a<td>b</table>", "~~a~~ | ~~b~~"},
       {"<s style='text-decoration:none'>a</s>", "a"}});
}

TEST(Html, KeepsRaisedAndLoweredDigitsApart) {
  expect_texts({{"$49<sup>99</sup> $5<sup>.50</sup> $7<sup>25/mo</sup>", "$49⁹⁹ $5.50 $7²⁵/mo"},
                {"10<sup>-3</sup> CO<sub>2</sub> 3<sup>1</sup>/<sub>2</sub>", "10⁻³ CO₂ 3¹/₂"},
                {"2<sup>n</sup> x<sub>i+1</sub>", "2^n x_(i+1)"},
                {"1<sup>st</sup> Acme<sup>(R)</sup>", "1st Acme(R)"},
                {"<sup>1 Ends on 31 March</sup>", "¹ Ends on 31 March"},
                {"$49<span style='vertical-align:super'><b>99</b></span>", "$49⁹⁹"},
                {"$49<span style='font-size:9px'>99</span> $5<small>50</small>", "$49⁹⁹ $5⁵⁰"},
                {"20<span>26</span> <small>12</small>", "2026 12"},
                {repeated("<small>", 20) + "Terms", "Terms"}});
}

TEST(Html, NumbersListsAsABrowserDoes) {
  expect_texts(
      {{"<ol type=A start=26><li>x<li>y</ol>", "Z. x\nAA. y"},
       {"<ol type=i start=4><li>x<li value=1994>y<li type=a value=2>z</ol>",
        "iv. x\nmcmxciv. y\nb. z"},
       {"<ol style='list-style:upper-roman inside'><li>x<ol><li>y</ol><li>z</ol>",
        "I. x\n   1. y\nII. z"},
       {"<ol reversed><li>x<li>y</ol>", "2. x\n1. y"},
       {"<ol reversed start=1 type=a><li>x<li>y</ol>", "a. x\n0. y"},
       {"<ol type=I start=999999999><li>x</ol>", "999999999. x"},
       {"<ul style='list-style-type:lower-latin'><li>x<li hidden><li>y</ul>", "a. x\nb. y"}});
}

TEST(Html, KeepsEachCellUnderItsHeading) {
  const std::string head = "<table><tr><th>Day<th>Early<th>Late";
  const std::string headings = "Day | Early | Late\n";
  expect_texts(
      {{head + "<tr><td rowspan=2>Mon<td>Ada<td>Omar<tr><td>Ines<td>Karl<tr><td>Tue<td>Bo",
        headings + "Mon | Ada | Omar\n(as above) | Ines | Karl\nTue | Bo"},
       {head + "<tr><td>Mon<td rowspan=0>Ada<td>Omar<tr><td>Tue<td>Karl<tbody><tr><td>Wed<td>Bo",
        headings + "Mon | Ada | Omar\nTue | (as above) | Karl\nWed | Bo"},
       {head + "<tr><td>Mon<td colspan=2>Shut<tr><td colspan=2>Total<td>3",
        headings + "Mon | Shut | (as left)\nTotal | (as left) | 3"},
       {head + "<tr><td>Mon<td>Ada<br>Bo<td><p>a|b<p>c", headings + "Mon | Ada; Bo | a\\|b; c"},
       {head + "<tr><td colspan=99>Week 2<tr><td><td><td>Karl", headings + "Week 2\n|  | Karl"},
       {"<table><caption>Rota</caption><tr><td>Day<td><td>Who<tr><td>Mon<td><td>Ada<br>Bo",
        "Rota\nDay | Who\nMon | Ada; Bo"}});
}

TEST(Html, ReadsALayoutTableInItsOrder) {
  const auto story = repeated("word ", 80) + "end";
  expect_texts(
      {{"<table><tr><td rowspan=3>Acme<td>Ada<tr><td>Sales<tr><td>Oslo", "Acme | Ada\nSales\nOslo"},
       {"<table><tr><td colspan=2>News<td>Online<tr><td>A<br>" + story + "<td>B<br>b",
        "News | Online\nA\n" + story + "\nB\nb"},
       {"<table role=presentation><tr><td>a<br>b<td>c<tr><td colspan=2>d<td>e", "a\nb\nc\nd | e"}});
}

TEST(Html, SpansCannotMakeMuchOfLittle) {
  expect_texts(
      {{"<table><tr><th colspan=999999999>a<th>b<tr><td colspan=999999999>c<td "
        "rowspan=999999999>d",
        "a | b\nc | d"}});
  const auto html =
      cat("<table><tr>", repeated("<th rowspan=0>a", 5000), repeated("<tr><td>b", 5000));
  const auto message = render(html);
  EXPECT_EQ(std::ranges::count(message.text, 'b'), 5000);
  EXPECT_LT(message.text.size(), html.size());
  EXPECT_TRUE(has_note(message.notes, "wrong columns"));
}

void expect_hidden(const std::string& html) {
  const auto message = render("<p>Shown</p>" + html);
  EXPECT_EQ(message.text, "Shown\n") << html;
  EXPECT_TRUE(has_note(message.notes, "left out")) << html;
}

TEST(Html, LeavesOutWhatAStyleHides) {
  for (const auto* style : {"display:none",
                            "DISPLAY : None !important; display:block",
                            "display:/**/n\\6f ne",
                            "display:none;display:bogus",
                            "content:'a;display:block';display:none",
                            "visibility:hidden",
                            "visibility:collapse",
                            "opacity:0",
                            "opacity:2%",
                            "font-size:0",
                            "font-size:1px",
                            "font-size:.05em",
                            "font-size:calc(0px)",
                            "font:0/0 a",
                            "font:700 1pt Arial",
                            "color:#fff",
                            "color:white",
                            "color:#FEFEFD",
                            "color:rgb(255, 255, 255)",
                            "color:hsl(0 0% 100%)",
                            "color:white;color:notred",
                            "color:transparent",
                            "color:rgba(0,0,0,0)",
                            "color:#0000",
                            "color:#123;background:#112233 none",
                            "color:tomato;background:tomato",
                            "background-color:black",
                            "background:currentColor",
                            "max-height:0;overflow:hidden",
                            "width:1px;overflow:hidden",
                            "position:absolute;left:-9999px",
                            "text-indent:-100em",
                            "margin-left:-5000px",
                            "margin:0 0 0 -5000px",
                            "position:absolute;clip:rect(0,0,0,0)",
                            "clip-path:inset(50%)",
                            "transform:scale(0)",
                            "transform:translateX(-9999px)",
                            "filter:opacity(0)",
                            "content-visibility:hidden"}) {
    expect_hidden(cat("<div style=\"", style, "\"><b>Secret</b></div>"));
    expect_hidden(cat("<div class='a x'>Secret</div><style>.x{", style, "}</style>"));
  }
}

TEST(Html, LeavesOutWhatRulesAndMarkupHide) {
  for (const auto* rules :
       {"#i{display:none}", "p.no,DIV > span{display:none}", "body .c{display:none}",
        "p~div{display:none}", "[data-k^='v']{display:none}",
        "<!-- @import 'x'; @font-face{a:b} .c{display:none} -->",
        "#i{display:none} .c{display:block}", ".c{display:none!important} #i{display:block}",
        "@media screen and (min-width:1px){.c{display:none}}", "span:not(.other){display:none}",
        "div :first-child{display:none}", ".c{display:none} @media print{.c{display:block}}"}) {
    expect_hidden(
        cat("<style>", rules, "</style><div><span id=i class=c data-k=val>Secret</span></div>"));
  }
  for (const auto* html :
       {"<div hidden>Secret</div>", "<!-- Secret -->", "<template>Secret</template>",
        "<iframe>Secret</iframe>", "<dialog>Secret</dialog>", "<font color=FFFFFF>Secret</font>",
        "<img width=1 height=1 alt=Secret>", "<img style='width:0' alt=Secret>",
        "<img style='font-size:0' alt=Secret>",
        "<table bgcolor=navy><tr><td><font color='#000080'>Secret</table>",
        "<table><tr><td hidden>Secret</table>",
        ("<div style='display:none'><p style='display:block'><a "
         "href='https://a.example'>Secret</a></div>"),
        "<div style='opacity:.2'><div style='opacity:.2'>Secret</div></div>",
        "<svg><desc>Secret</desc></svg>",
        "<a href='https://a.example' style='color:white'>Secret</a>"}) {
    expect_hidden(html);
  }
}

TEST(Html, ThePlainVersionServesOnlyWhereItSaysWhatThePersonSees) {
  const auto text_of = [](std::string_view html) {
    return read(multipart("alternative", {"\r\nA & b\r\n> c\r\n> d",
                                          cat("Content-Type: text/html\r\n\r\n", html)}))
        .text;
  };
  EXPECT_EQ(
      text_of(
          R"(<div dir="ltr" style="color:#222;font-size:14px">A &amp; b<br/><blockquote>c d</div>)"),
      "A & b\n> c\n> d\n");
  for (const std::string hiding :
       {R"(<b hidden>)", R"(<b hidden="">)", R"(<b style="display:none">)",
        R"(<b style='display:none'>)", R"(<b style="display:&#110;one">)",
        R"(<b style="color:#fff">)", R"(<b style="opacity:.2"><b style="opacity:.2">)",
        R"(<b style="font-size:30%"><b style="font-size:30%">)", R"(<b style="margin-left:-99em">)",
        R"(<b style="color:red"><b style="background:red">)",
        R"(<b style="display:none!important;display:inline">)", R"(<template>)", R"(<!--)",
        R"(<b class=")"}) {
    EXPECT_EQ(text_of("A &amp; b" + hiding + "c d"), "A & b\n") << hiding;
  }
  EXPECT_EQ(text_of("A &amp; b"), "A & b\n");
  EXPECT_EQ(text_of(R"(A &amp; b c <span style="text-decoration:line-through">d</span>)"),
            "A & b c ~~d~~\n");
  EXPECT_EQ(read(multipart("alternative", {"\r\n4999",
                                           "Content-Type: text/html\r\n\r\n49<span "
                                           "style=\"font-size:9px\">99</span>"}))
                .text,
            "49⁹⁹\n");
  EXPECT_EQ(text_of("A &amp; b c e"), "A & b c e\n");
  EXPECT_EQ(text_of(R"(A &amp; b c <a href="https://a.example">d</a>)"),
            "A & b c d <https://a.example>\n");
}

TEST(Html, KeepsWhatOnlyLooksHidden) {
  for (const auto* html :
       {"<div style='font-size:0'> <p style='font-size:14px'>Shown</p></div>",
        "<div style='visibility:hidden'><p style='visibility:visible'>Shown</div>",
        "<table><tr><td bgcolor='#003366' style='color:#fff'>Shown</table>",
        "<p style='color:white;background:rebeccapurple'>Shown",
        "<p style='color:#fff;background:url(a.png)'>Shown",
        "<p style='color:#fff;background:linear-gradient(red, blue)'>Shown",
        "<p style='color:#fff;background:#000;background:linear-gradient(red, blue)'>Shown",
        "<body bgcolor=black text=white>Shown",
        "<p style='color:#999;font-size:9px;opacity:.5'>Shown", "<p style='height:0'>Shown",
        "<p style='overflow:hidden;width:100%'>Shown", "<p style='mso-hide:all'>Shown",
        "<p style='display:none;display:block'>Shown", "<p style='left:-9999px'>Shown",
        ("<style>@media (max-width:600px){p{display:none}} p:hover,p::after,i "
         "p{display:none}</style><p>Shown"),
        "<style media=print>p{display:none}</style><p>Shown",
        "<style>p{display:none}</style><p style='display:block'>Shown",
        "<!--[if mso]><table><![endif]--><!--[if !mso]><!-->Shown<!--<![endif]-->"}) {
    const auto message = render(html);
    EXPECT_EQ(message.text, "Shown\n") << html;
    EXPECT_EQ(message.notes, Strings{}) << html;
  }
}

}  // namespace
}  // namespace postern::mime
