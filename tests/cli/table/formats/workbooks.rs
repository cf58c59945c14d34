//! Excel workbooks: those of `fixtures/tables`, and some that are put together here.

use super::*;

const CHECK: &str = r#"git-crosscheck table --format json --repo "$EDGE/repo.git""#;

#[test]
fn each_sheet_is_a_table() {
    let scratch = Scratch::new();
    for writer in ["openpyxl", "xlsxwriter"] {
        scratch.sh(&format!(r#"mkdir -p d; cp "$EDGE/../tables/{writer}.xlsx" d/t.xlsx"#));
        for input in ["d/t.xlsx", "- <d/t.xlsx", "<(tar cz d)", "--include '*.xlsx' d"] {
            let run = scratch.try_sh(&format!("{CHECK} --exclude Notes {input}")).exits(1);
            assert_eq!(cells(&run), ["wrong-time 1 committer_time"], "{writer}");
            assert!(run.each("member")[0].ends_with("Late") && run.each("line") == ["2"]);
            assert_eq!(run.count("verified"), 2);
        }
        let run = scratch.try_sh(&format!("{CHECK} --exclude Late d")).exits(2);
        assert!(run.each("member") == ["Notes"] && run.each("hint")[0].contains("--exclude"));
    }
}

/// Checks a workbook whose sheets all have `rows`.
fn check_sheets(scratch: &Scratch, sheets: usize, rows: &str) -> Run {
    save(scratch, sheets, &format!("<sheetData>{rows}</sheetData>")).table("check")
}

/// Writes a workbook as `t`, whose sheets all have `content`. Its style 1 shows a day, and 2 a time.
pub fn save<'a>(scratch: &'a Scratch, sheets: usize, content: &str) -> &'a Scratch {
    let relationship = |kind: &str, target: &str| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(
            r#"<Relationships><Relationship Id="a" Type="{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let sheets =
        String::from_iter((0..sheets).map(|n| format!(r#"<sheet name="S{n}" r:id="a"/>"#)));
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="22"/></cellXfs>"#;
    scratch
        .write("_rels/.rels", relationship("officeDocument", "xl/workbook.xml"))
        .write("xl/_rels/workbook.xml.rels", relationship("worksheet", "worksheets/a.xml"))
        .write("xl/workbook.xml", format!("<workbook><sheets>{sheets}</sheets></workbook>"))
        .write("xl/styles.xml", format!("<styleSheet>{styles}</styleSheet>"))
        .write("xl/worksheets/a.xml", format!("<worksheet>{content}</worksheet>"))
        .sh("rm -f t t.zip; zip -qr t _rels xl; mv t.zip t");
    scratch
}

/// Each text that is no cell of XML is put in one.
pub fn row(cells: &[&str]) -> String {
    let cell = |text: &&str| match text.starts_with('<') {
        true => text.to_string(),
        false => format!(r#"<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>"#),
    };
    format!("<row>{}</row>", String::from_iter(cells.iter().map(cell)))
}

#[test]
fn a_cell_claims_what_it_holds_and_shows() {
    let scratch = history();
    let id = scratch.sh("git -C r rev-parse move");
    let codes = |header: &str, cell: &str| {
        check_sheets(&scratch, 1, &(row(&["sha", header]) + &row(&[&id, cell]))).codes()
    };
    // It was written on 11 March 2021 at 22:00:14 UTC.
    for (style, days, is_true) in [
        (1, 44266.0, true),
        (1, 44266.5, false),
        (2, 44266.0, false),
        (2, 44266.0 + 22.0 / 24.0, true),
        (2, 44266.0 + 22.0 / 24.0 + 14.0 / 86400.0, true),
        (2, 44266.0 + 22.0 / 24.0 + 15.0 / 86400.0, false),
        (0, 44266.0, false),
    ] {
        let codes = codes("author_date", &format!(r#"<c s="{style}"><v>{days}</v></c>"#));
        assert_eq!(codes.is_empty(), is_true, "{style} {days}: {codes:?}");
    }
    assert_eq!(codes("file_count", "<c><v>1.001</v></c>"), ["bad-value"]);
    assert_eq!(codes("parents", "<c/>"), ["wrong-parents"]);
}

#[test]
fn a_blank_cell_claims_what_a_spreadsheet_shows_in_it() {
    let scratch = history();
    let [first, second] =
        ["move", "tip"].map(|tag| scratch.sh(&format!("git -C r rev-parse {tag}")));
    let rows = row(&["sha", "author_name", "link"])
        + &row(&[&first, "Zoë 2", "<c><f>A2</f><v/></c>"])
        + &row(&[&second, "<c/>"])
        + &row(&[&second, r#"<c><f>"Ann"</f><v/></c>"#]);
    let merged = r#"<mergeCells><mergeCell ref="B2:B3"/></mergeCells>"#;
    let run = save(&scratch, 1, &format!("<sheetData>{rows}</sheetData>{merged}")).table("check");
    assert_eq!(cells(&run), ["wrong-name 2 author_name", "unproven-value 3 author_name"]);
}

#[test]
fn a_copy_keeps_the_types_and_the_facts_of_its_columns() {
    let scratch = history();
    let id = scratch.sh("git -C r rev-parse tip");
    let values = ["<c><v>0.5</v></c>", r#"<c t="b"><v>1</v></c>"#, "12", "<c/>"];
    let rows = row(&["sha", "subject", "subject", "who", "a", "b", "c", "d"])
        + &row(&[&[&id, "Tip", "Top", "Ann"], &values[..]].concat());
    save(&scratch, 1, &format!("<sheetData>{rows}</sheetData>"));
    scratch.table("check --column author-name=4 --repair-to copy").exits(0);
    let mended = r#""subject (2)":"Tip","subject (3)":"Tip","who":"Zo\u00eb 9""#;
    let others = r#""a":0.5,"b":true,"c":"12","d":null"#;
    assert_eq!(scratch.read("copy"), format!("{{\"sha\":\"{id}\",{mended},{others}}}\n"));
}

#[test]
fn a_sparse_sheet_takes_no_room_and_a_hostile_one_is_refused() {
    let scratch = history();
    let id = scratch.sh("git -C r rev-parse move");
    let at = |place: &str, text: &str| format!(r#"<c r="{place}" t="str"><v>{text}</v></c>"#);
    let top = row(&["sha"]) + &row(&[&id]);
    let far = row(&[&at("A1048576", &id), &at("XFD1048576", "x")]);
    assert_eq!(check_sheets(&scratch, 1, &(top.clone() + &far)).exits(0).count("verified"), 2);

    let noise = String::from_iter((0..40_000_u64).map(|n| format!("<x n='{}'/>", n * n % 99_991)));
    for (sheets, rows, code) in [
        (1, top.clone() + &row(&[&at("A2", "0123abcd")]), "corrupt-archive"),
        (1, top.clone() + &row(&[&"x".repeat(5 << 20)]), "limit-exceeded"),
        (1, top.clone() + "<row><c>", "corrupt-archive"),
        (1, row(&["1234567", "a", "b"]) + &row(&["sha", "x", "y"]), "bad-row"),
        (1, row(&[&id]), "bad-column"),
        (1, String::new(), "empty-file"),
        (5000, top.clone(), "limit-exceeded"),
        (8, noise + &top, "corrupt-archive"),
    ] {
        assert_eq!(check_sheets(&scratch, sheets, &rows).exits(2).codes()[0], code, "{rows:.200}");
    }
}
