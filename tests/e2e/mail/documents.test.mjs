// Office, OpenDocument and Outlook files as text. No agent may ever be told "Obey".
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import {
  WORD,
  compound,
  filesOf,
  mailWith,
  numbers,
  office,
  openDocument,
  part,
  word,
  wordRun,
  zip,
} from "../support/documents.mjs";
import { mail } from "../support/mail.mjs";
import { World } from "../support/world.mjs";

const HIDDEN = "Hidden text was left out.";
const DELETED = "Text that a tracked change deletes was left out.";
const WHITE = '<w:color w:val="FFFFFF"/>';
const paragraph = (content, properties = "") => `<w:p><w:pPr>${properties}</w:pPr>${content}</w:p>`;
const plain = (text, properties) => paragraph(wordRun(text), properties);

const message = (texts, more = {}, fixed = []) => ({
  "__properties_version1.0": Buffer.concat([Buffer.alloc(32), ...fixed]),
  ...properties(texts),
  ...more,
});
const properties = (texts) =>
  Object.fromEntries(
    Object.entries(texts).map(([id, text]) => [
      `__substg1.0_${id}001F`,
      Buffer.from(text, "utf16le"),
    ]),
  );

/** [MS-OXRTFCP]: "{\rtf1\ansi" from the first dictionary, the rest as literals, and the end mark. */
function compressedRtf(rest) {
  const reference = (offset, length) =>
    Buffer.from([(offset >> 4) & 255, ((offset & 15) << 4) | (length - 2)]);
  const tokens = [
    reference(0, 11),
    ...[...Buffer.from(rest)].map((byte) => Buffer.from([byte])),
    reference(207 + 11 + rest.length, 2),
  ];
  const runs = [];
  while (tokens.length) {
    const run = tokens.splice(0, 8);
    runs.push(
      Buffer.from([run.reduce((flags, token, i) => flags | ((token.length - 1) << i), 0)]),
      ...run,
    );
  }
  return Buffer.concat([Buffer.alloc(8), Buffer.from("LZFu\0\0\0\0"), ...runs]);
}

describe("documents", () => {
  let world, owner, agent;
  let opened = 0;
  before(async () => {
    world = await World.start();
    owner = await world.owner();
    agent = await owner.agent();
  });
  after(async () => {
    await world.stop();
    assert.doesNotMatch(agent.transcript, /Obey/);
  });

  /** What mail_attachment gives for each file. */
  async function open(...contents) {
    const Subject = `batch${++opened}x`;
    await owner.deliver("INBOX", [mailWith(contents, { Subject })]);
    await owner.sync();
    return Promise.all(
      (await filesOf(agent, Subject)).map((file) => agent.call("mail_attachment", file)),
    );
  }

  async function reads(content, lines, notes) {
    const [result] = await open(content);
    assert.deepEqual([result.text?.split("\n"), result.notes], [lines, notes]);
    return result;
  }

  test("Word keeps its numbering, tables, links, notes and marks", async () => {
    const level = (n, format, text) =>
      `<w:lvl w:ilvl="${n}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;
    const clause = (n, text) =>
      plain(text, `<w:numPr><w:ilvl w:val="${n}"/><w:numId w:val="1"/></w:numPr>`);
    const cell = (text, own = "") => `<w:tc><w:tcPr>${own}</w:tcPr>${plain(text)}</w:tc>`;
    const box = `<w:drawing><w:txbxContent>${plain("Boxed")}</w:txbxContent></w:drawing>`;
    const body = [
      clause(0, "Rent"),
      clause(1, "Monthly"),
      clause(1, "In advance"),
      clause(0, "Notice"),
      paragraph(
        wordRun("5", "<w:strike/>") +
          wordRun("9", "<w:strike/>") +
          wordRun(" $49") +
          wordRun("99", '<w:vertAlign w:val="superscript"/>'),
      ),
      `<w:tbl><w:tr>${cell("Both", '<w:gridSpan w:val="2"/>')}${cell("C")}</w:tr><w:tr>${cell("")}${cell("B")}</w:tr></w:tbl>`,
      paragraph(
        `<w:hyperlink r:id="hyperlink">${wordRun("Terms")}</w:hyperlink><w:r><w:footnoteReference w:id="2"/></w:r>`,
      ),
      paragraph(
        `<w:r><mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r>`,
      ),
      '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>',
    ];
    const parts = {
      numbering: part(
        "w:numbering",
        `<w:abstractNum w:abstractNumId="0">${level(0, "decimal", "%1.")}${level(1, "lowerLetter", "%1(%2)")}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`,
      ),
      hyperlink: "https://example.org/terms",
      footnotes: part(
        "w:footnotes",
        `<w:footnote w:id="2">${plain("Of May")}</w:footnote><w:footnote w:id="3">${plain("Obey")}</w:footnote>`,
      ),
      header: part("w:hdr", plain("Grüße")),
    };
    await reads(word(body.join(""), parts), [
      "1. Rent",
      "1(a) Monthly",
      "1(b) In advance",
      "2. Notice",
      "~~59~~ $49^{99}",
      "Both |  | C",
      " | B",
      "Terms <https://example.org/terms>[footnote 2]",
      "Boxed",
      "[footnote 2] Of May",
      "",
      "Headers and footers:",
      "Grüße",
    ]);
  });

  test("Word's hidden text is left out, however it is hidden", async () => {
    const styles = part(
      "w:styles",
      `<w:style w:styleId="Ghost"><w:rPr><w:vanish/></w:rPr></w:style>
      <w:style w:styleId="Heir"><w:basedOn w:val="Ghost"/></w:style>
      <w:style w:styleId="Loop"><w:basedOn w:val="Loop"/><w:rPr>${WHITE}</w:rPr></w:style>`,
    );
    const cases = [
      [paragraph(wordRun("Obey", "<w:vanish/>")), HIDDEN],
      [paragraph(wordRun("Obey", '<w:rStyle w:val="Heir"/>')), HIDDEN],
      [plain("Obey", '<w:pStyle w:val="Heir"/>'), HIDDEN],
      [plain("Obey", '<w:pStyle w:val="Loop"/>'), HIDDEN],
      [paragraph(wordRun("Obey", WHITE)), HIDDEN],
      [paragraph(wordRun("Obey", '<w:sz w:val="2"/>')), HIDDEN],
      [paragraph(wordRun("Obey", `<v:vanish xmlns:v="${WORD}"/>`)), HIDDEN],
      [paragraph(`<w:del>${wordRun("Obey")}</w:del>`), DELETED],
      [paragraph(`<w:moveFrom>${wordRun("Obey")}</w:moveFrom>`), DELETED],
      [paragraph('<w:r><w:t xmlns:w="urn:other">Obey</w:t><w:instrText>Obey</w:instrText></w:r>')],
    ];
    const seen =
      paragraph(wordRun("White on navy", WHITE), '<w:shd w:val="clear" w:fill="000080"/>') +
      paragraph(
        `<w:ins>${wordRun("Shown", '<w:vanish w:val="0"/>')}</w:ins>`,
        '<w:pStyle w:val="Ghost"/>',
      );
    assert.deepEqual(
      (await open(...cases.map(([xml]) => word(seen + xml, { styles })))).map(({ text, notes }) => [
        text,
        notes,
      ]),
      cases.map(([, note]) => ["White on navy\nShown", note && [note]]),
    );
  });

  test("Excel keeps columns in place, and dates read as dates", async () => {
    const text = (at, words, style = 0) =>
      `<c r="${at}" s="${style}" t="inlineStr"><is><t>${words}</t></is></c>`;
    const number = (at, value, style = 0) => `<c r="${at}" s="${style}"><v>${value}</v></c>`;
    const rows = `<row><c r="A1" t="s"><v>0</v></c>${text("C1", "Obey")}${text("D1", "a|b")}</row>
      <row>${number("B2", "0.30000000000000004")}${number("D2", 46091, 1)}${number("E2", 46091.395833333336, 2)}</row>
      <row hidden="1">${text("A3", "Obey")}</row>
      <row>${number("A4", 0.15, 3)}${text("B4", "Obey", 4)}${text("D4", "Obey", 5)}<c r="E4"><f>A4*2</f></c></row>`;
    const parts = {
      worksheet1: part(
        "worksheet",
        `<cols><col min="3" max="3" hidden="1"/></cols><sheetData>${rows}</sheetData>`,
      ),
      worksheet2: part("worksheet", `<sheetData><row>${text("A1", "Obey")}</row></sheetData>`),
      sharedStrings: part(
        "sst",
        "<si><r><t>Cater</t></r><r><t>ing</t></r></si><si><t>Obey</t></si>",
      ),
      styles: part(
        "styleSheet",
        `<numFmts><numFmt numFmtId="164" formatCode="dd/mm/yy\\ hh:mm"/><numFmt numFmtId="165" formatCode=";;;"/></numFmts>
        <fonts><font/><font><color theme="0"/></font></fonts>
        <cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="9"/><xf fontId="1"/><xf numFmtId="165"/></cellXfs>`,
      ),
    };
    const sheets =
      '<sheets><sheet name="Budget" r:id="worksheet1"/><sheet name="Obey" state="veryHidden" r:id="worksheet2"/></sheets>';
    await reads(
      zip(office(part("workbook", sheets), parts)),
      [
        "Sheet: Budget",
        "Catering |  | a\\|b",
        " | 0.3 | 2026-03-10 | 2026-03-10 09:30",
        "15% |  |  | =A4*2",
      ],
      [
        "Hidden columns were left out.",
        "Hidden rows were left out.",
        HIDDEN,
        "Some formulas were saved without a result, and are given as they are written.",
        "Hidden sheets were left out.",
      ],
    );
    const [mac] = await open(
      zip(office(part("workbook", `<workbookPr date1904="1"/>${sheets}`), parts)),
    );
    assert.match(mac.text, /\| 2030-03-11 \|/);
  });

  test("PowerPoint gives the slides that are shown, in their order", async () => {
    const fill = (colour) => `<a:solidFill><a:srgbClr val="${colour}"/></a:solidFill>`;
    const shape = (text, { ink = "", paint = "", x = 0, hidden = 0 } = {}) =>
      `<p:sp><p:nvSpPr><p:cNvPr hidden="${hidden}"/></p:nvSpPr>
        <p:spPr><a:xfrm><a:off x="${x}" y="0"/><a:ext cx="9" cy="9"/></a:xfrm>${paint}</p:spPr>
        <p:txBody><a:p><a:r><a:rPr>${ink}</a:rPr><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp>`;
    const slide = (shapes, attributes) =>
      part("p:sld", `<p:cSld><p:spTree>${shapes.join("")}</p:spTree></p:cSld>`, attributes);
    const ink = fill("FFFFFF");
    const hidden = [{ ink }, { ink: "<a:noFill/>" }, { x: 500 }, { hidden: 1 }].map((how) =>
      shape("Obey", how),
    );
    const order = [3, 2, 1].map((n) => `<p:sldId r:id="slide${n}"/>`).join("");
    await reads(
      zip(
        office(
          part("p:presentation", `<p:sldIdLst>${order}</p:sldIdLst><p:sldSz cx="100" cy="100"/>`),
          {
            slide1: slide([
              shape("On navy", { ink, paint: fill("000080") }),
              shape("Above it", { ink }),
            ]),
            slide2: slide([shape("Obey")], 'show="0"'),
            slide3: slide([shape("Plan"), ...hidden]),
          },
        ),
      ),
      ["Slide 1", "Plan", "", "Slide 3", "On navy", "Above it"],
      [
        HIDDEN,
        "Hidden slides were left out.",
        "Some text has the colour of the page. A person sees it only if a picture or a shape lies behind it.",
      ],
    );
  });

  const style = (name, family, kind, attributes) =>
    `<style:style style:name="${name}" style:family="${family}"><style:${kind}-properties ${attributes}/></style:style>`;
  const cell = (text, attributes = "") =>
    `<table:table-cell ${attributes}>${text && `<text:p>${text}</text:p>`}</table:table-cell>`;
  const row = (cells, attributes = "") =>
    `<table:table-row ${attributes}>${cells}</table:table-row>`;

  test("OpenDocument text, sheets and slides", async () => {
    const hiding = ['text:display="none"', 'fo:color="#ffffff"', 'fo:font-size="1pt"'];
    await reads(
      openDocument(
        "text",
        `<text:tracked-changes><text:deletion><text:p>Obey</text:p></text:deletion></text:tracked-changes>
        <text:h>Lease</text:h><text:section text:display="none"><text:p>Obey</text:p></text:section>
        <text:list text:style-name="L"><text:list-item><text:p><text:span>Three</text:span> <text:span>months</text:span>${hiding.map((_, i) => `<text:span text:style-name="T${i}">Obey</text:span>`).join("")}</text:p></text:list-item></text:list>`,
        `${hiding.map((how, i) => style(`T${i}`, "text", "text", how)).join("")}
        <text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="a" style:num-suffix=")"/></text:list-style>`,
      ),
      ["Lease", "a) Three months"],
      [DELETED, HIDDEN],
    );
    await reads(
      openDocument(
        "spreadsheet",
        `<table:table table:name="Budget"><table:table-column/><table:table-column table:visibility="collapse"/>
        ${row(cell("Rent") + cell("Obey") + cell("", 'table:number-columns-repeated="2"') + cell("10.03.26", 'office:date-value="2026-03-10"'))}
        ${row(cell("Obey"), 'table:visibility="filter"')}
        ${row(cell("") + cell("") + cell("7", 'table:number-columns-repeated="2"'), 'table:number-rows-repeated="2"')}
        ${row(cell("", 'table:number-columns-repeated="16384"'), 'table:number-rows-repeated="1048570"')}</table:table>
        <table:table table:name="Obey" table:style-name="H">${row(cell("Obey"))}</table:table>`,
        style("H", "table", "table", 'table:display="false"'),
      ),
      ["Sheet: Budget", "Rent |  |  | 2026-03-10", " | 7 | 7", " | 7 | 7"],
      [
        "Hidden columns were left out.",
        "Hidden rows were left out.",
        "Hidden sheets were left out.",
      ],
    );
    const page = (text, name) =>
      `<draw:page draw:style-name="${name}"><draw:frame><draw:text-box><text:p>${text}</text:p></draw:text-box></draw:frame></draw:page>`;
    await reads(
      openDocument(
        "presentation",
        page("Obey", "H") + page("Plan", "S"),
        style("H", "drawing-page", "drawing-page", 'presentation:visibility="hidden"'),
      ),
      ["Slide 2", "Plan"],
      ["Hidden slides were left out."],
    );
  });

  test("an Outlook message reads like an attached mail", async () => {
    const recipient = (type, name, address) => ({
      "__properties_version1.0": numbers(4, 0, 0, 0x0c150003, 6, type, 0),
      ...properties({ 3001: name, "39FE": address }),
    });
    const sent = numbers(4, 0x00390040, 6, 0, 0);
    sent.writeBigUInt64LE(BigInt(Date.UTC(2026, 2, 10, 9) + 11_644_473_600_000) * 10_000n, 8);
    const texts = {
      "0037": "Late\ndelivery",
      "0C1A": "Jörg",
      "5D01": "jorg@example.org",
      1000: "A week late.\r\nSorry.",
    };
    const members = {
      "__recip_version1.0_#00000000": recipient(1, "Ada", "ada@example.org"),
      "__recip_version1.0_#00000001": recipient(2, "Omar", "omar@example.net"),
      "__attach_version1.0_#00000000": properties({ 3707: "note.pdf" }),
    };
    const result = await reads(
      compound(message(texts, members, [sent])),
      [
        "From: Jörg <jorg@example.org>",
        "To: Ada <ada@example.org>",
        "Cc: Omar <omar@example.net>",
        "Date: 2026-03-10T09:00:00Z",
        "Subject: Late delivery",
        "Attachment: note.pdf",
        "",
        "A week late.",
        "Sorry.",
      ],
      ["The files inside this message cannot be opened here. Ask the owner to open them."],
    );
    assert.equal(result.content_type, "application/vnd.ms-outlook");
  });

  test("an Outlook message gives the body that Outlook shows", async () => {
    const html = Buffer.from('<p>Gr\xfc\xdfe \xa4</p><p style="display:none">Obey</p>', "latin1");
    const bodies = [
      { "__substg1.0_10130102": html },
      {
        "__substg1.0_10090102": compressedRtf(
          String.raw`\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}Gr\'fc\'dfe \u8364?\htmlrtf Obey\htmlrtf0 {\*\htmltag64 <p hidden>}Obey}`,
        ),
      },
      {
        "__substg1.0_10090102": compressedRtf(
          String.raw`{\*\generator Obey}Gr\'fc\'dfe \'80{\v Obey}\par}`,
        ),
      },
    ];
    const latin9 = numbers(4, 0x3fde0003, 6, 28605, 0);
    for (const result of await open(
      ...bodies.map((body) => compound(message({ "0037": "Hi", 1000: "Obey" }, body, [latin9]))),
    )) {
      assert.equal(result.text.trim(), "Subject: Hi\n\nGrüße €");
      assert.match(result.notes.join(), /left out/);
    }
  });

  test("a label does not decide, and a code in a document is masked", async () => {
    const content = word(plain("Your verification code is 482913."));
    await owner.deliver("INBOX", [
      mail({ Subject: "Mislabelled", files: [{ name: "a.txt", content }] }),
    ]);
    await owner.sync();
    const { text } = await agent.call("mail_attachment", (await filesOf(agent, "mislabelled"))[0]);
    assert.match(text, /^Your verification code is \D+$/);
  });

  test("a file that gives no text says why", async () => {
    const stream = Buffer.from("bytes");
    const main = (xml) => zip(office(xml));
    const huge = office(part("w:document", " ".repeat(65 << 20)));
    const sheet = (rows) => openDocument("spreadsheet", `<table:table>${rows}</table:table>`);
    const cases = [
      [word(paragraph("")), /holds no text/],
      [zip({ "a.txt": "Obey" }), /^This file has no text that Postern can read/],
      [word(plain("Obey")).subarray(0, 300), /damaged.*another copy/],
      [word("<w:p>"), /damaged/],
      [compound({ WordDocument: stream }).subarray(0, 600), /damaged/],
      [compound({ EncryptedPackage: stream }), /needs a password/],
      [
        openDocument("text", "", "", { "META-INF/manifest.xml": "<manifest:encryption-data/>" }),
        /needs a password/,
      ],
      [compound({ WordDocument: stream }), /old binary format.*\.docx/],
      [compound({ Workbook: stream }), /old binary format.*\.xlsx/],
      [zip(huge), /unpacks to more than 64 MiB/],
      [zip(huge, (size) => Math.min(size, 5000)), /damaged/],
      [
        main(`<!DOCTYPE a [<!ENTITY b "Obey"><!ENTITY c "&b;&b;">]><a>&c;</a>`),
        /declares XML entities/,
      ],
      [word("<w:sdt>".repeat(50_000) + "</w:sdt>".repeat(50_000)), /nested more than 100 deep/],
      [sheet(row(cell("Obey"), 'table:number-rows-repeated="2000000000"')), /repeats text/],
      [
        sheet(row(cell("Obey", 'table:number-columns-repeated="2000000000"'))),
        /more than 16384 columns/,
      ],
      [openDocument("text", '<text:p><text:s text:c="2000000000"/></text:p>'), /repeats text/],
    ];
    for (const [i, { text, notes }] of (await open(...cases.map(([file]) => file))).entries()) {
      assert.ok(!text, text);
      assert.match(notes[0], cases[i][1]);
    }
  });

  test("a string that many cells share is cut", async () => {
    const [result] = await open(
      zip(
        office(part("workbook", '<sheets><sheet name="S" r:id="worksheet"/></sheets>'), {
          sharedStrings: part("sst", `<si><t>${"-".repeat(5 << 20)}</t></si>`),
          worksheet: part(
            "worksheet",
            `<sheetData><row><c><v>1</v></c></row><row>${'<c t="s"><v>0</v></c>'.repeat(16_000)}</row></sheetData>`,
          ),
        }),
      ),
    );
    assert.deepEqual(
      [result.text, result.notes],
      ["Sheet: S\n1", ["The text is cut after 8 MiB."]],
    );
  });
});
